"""Contexts from a column of a file of votes, and phases from its dates."""

from dataclasses import replace
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator

from duelbudget.model.preferences import Preferences, varying_preferences
from duelbudget.model.situations import check_size
from duelbudget.readers.tabular.cells import lookalikes
from duelbudget.readers.tabular.table import about
from duelbudget.readers.votes import VoteRows
from duelbudget.sources.context_features import Features
from duelbudget.support.arrays import Floats, Ints
from duelbudget.support.errors import KeyedError, listing, suggest
from duelbudget.support.words import counted
from duelbudget.votes.held_out import held_out_scores
from duelbudget.votes.posterior.contexts import fit_contexts
from duelbudget.votes.posterior.votes import Votes


def _checked_weights(weights: Any) -> Any:
    if isinstance(weights, dict):
        for name, weight in weights.items():
            if type(weight) not in (int, float) or not 0 < weight < 1e300:
                raise KeyedError(name, "a weight must be a number above 0.")
    elif weights not in ("votes", "equal"):
        raise ValueError("write `votes`, `equal`, or a mapping from names to weights.")
    return weights


Weights = Annotated[Any, AfterValidator(_checked_weights)]


def shrunk_preferences(
    rows: VoteRows, kind: str, weights: Any, features: Features | None
) -> Preferences:
    """A matrix for each of the votes' contexts or phases, shrunk toward the pooled one."""
    assert rows.situation is not None
    votes, names, situation = rows.votes(), rows.situation.labels, rows.situation.codes.astype(int)
    shown = features.values if features else np.zeros((len(names), 0))
    with about(rows.label):
        check_size(kind, len(names), len(votes.arms), shown.shape[1])
    pooled = rows.preferences()
    shares = _weights(weights, names, np.bincount(situation, votes.weight).astype(float))
    matrices, held_out = np.tile(pooled.matrix, (len(names), 1, 1)), None
    notes = [f"{counted(len(names), kind)}: {listing(names, 5)}."]
    warnings = [
        f"{one!r} and {other!r} differ only in case, spacing or the like, and are two contexts."
        for one, other, *_ in lookalikes(names)[:1]
    ]
    if len(names) > 1:
        model = fit_contexts(votes, situation, len(names))
        matrices, held_out = model.matrices(), held_out_scores(model)
        pooled = replace(pooled, filled=None, warnings=rows.labelled(rows.warnings))
        used = model.pooled.evidence.dependence.components
        warnings += [
            f"no {kind} has more than one `group` of {name!r}. What was found holds for these "
            "groups, and need not hold for others."
            for name in model.votes.groupings
            if name not in used
        ]
        if model.contexts_differ:
            notes.append(
                f"each {kind}'s matrix is shrunk toward the pooled one. An arm's strength varies "
                f"among them by about {model.median[0]:.2g}, in log odds."
            )
            warnings += _unseen_arms(votes, situation, kind, names)
        else:
            warnings.append(
                f"the votes show no difference between the {kind}s, so each has the pooled matrix."
            )
    return replace(
        varying_preferences(kind, votes.arms, names, shares, matrices, shown, held_out),
        filled=pooled.filled,
        notes=pooled.notes + rows.labelled(notes),
        warnings=pooled.warnings
        + rows.labelled(warnings)
        + (features.warnings if features else ()),
    )


def _weights(given: Any, names: tuple[str, ...], votes: Floats) -> Floats:
    if not isinstance(given, dict):
        return votes if given == "votes" else np.ones(len(names))
    for name in sorted(given.keys() - set(names)):
        raise KeyedError("weights", f"no vote is in {name!r}. {suggest(name, names)}")
    if missing := [name for name in names if name not in given]:
        raise KeyedError("weights", f"there is no weight for {listing(missing, 5)}. Give each one.")
    return np.array([given[name] for name in names], dtype=float)


def _unseen_arms(votes: Votes, situation: Ints, kind: str, names: tuple[str, ...]) -> list[str]:
    unseen = np.ones((len(names), len(votes.arms)), dtype=bool)
    unseen[situation, votes.first] = unseen[situation, votes.second] = False
    return [
        f"{votes.arms[arm]!r} has no vote in {kind} {names[index]!r}, and keeps its pooled "
        f"strength there. So it is for {unseen.sum():,} of {unseen.size:,} combinations."
        for index, arm in np.argwhere(unseen)[:1]
    ]
