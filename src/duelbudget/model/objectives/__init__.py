"""The objectives that runs can be scored by, one in each module. See docs/method.md."""

from duelbudget.model.objectives.borda import BORDA
from duelbudget.model.objectives.condorcet import CONDORCET
from duelbudget.model.objectives.copeland import COPELAND
from duelbudget.model.objectives.von_neumann import VON_NEUMANN
from duelbudget.model.objectives.weak_and_strong import STRONG, WEAK

OBJECTIVES = {
    "borda": BORDA,
    "condorcet": CONDORCET,
    "copeland": COPELAND,
    "von_neumann": VON_NEUMANN,
    "weak": WEAK,
    "strong": STRONG,
}
DEFAULT_OBJECTIVES = ("borda", "condorcet")


def short_name(objective: str) -> str:
    """Its name within those of files and columns. A user's own goes by their function's."""
    return objective.rpartition(":")[2]


def title_of(objective: str) -> str:
    """Its name within a sentence."""
    return OBJECTIVES[objective].title if objective in OBJECTIVES else short_name(objective)


def is_additive(objective: str) -> bool:
    """Whether the reward is a sum over the plays of single arms. A user's own always is."""
    rule = OBJECTIVES.get(objective)
    return not (rule and (rule.spread or rule.best_reply))
