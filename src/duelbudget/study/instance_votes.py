"""The votes behind an instance, and true matrices drawn from their posterior."""

from dataclasses import dataclass, replace

import numpy as np

from duelbudget.model.costs import Costs
from duelbudget.model.preferences import Preferences, varying_preferences
from duelbudget.readers.vote_rows import NoVotesError, RankingTally
from duelbudget.sources.datasets import SURVEY_DATASETS, Dataset
from duelbudget.sources.file_sources import PreferencesFromFile
from duelbudget.sources.situation_votes import VotesBySituation, votes_of
from duelbudget.sources.source import Folders, PreferenceSource
from duelbudget.sources.survey import CAR_NAMES, survey_wins
from duelbudget.sources.survey_contexts import SurveyByContext
from duelbudget.study.sources import Sources
from duelbudget.support.arrays import Floats, Ints
from duelbudget.support.errors import KeyedError
from duelbudget.support.files import read_json
from duelbudget.votes.posterior.contexts import fit_contexts
from duelbudget.votes.posterior.draws import fit_posterior
from duelbudget.votes.posterior.votes import Votes


@dataclass(frozen=True, eq=False)
class InstanceVotes:
    """One set of votes, or one for each written context or phase, where None is a given matrix.

    `situation` numbers the context or phase of each vote in a single set. `unvoted` holds the mean
    costs of the arms that have a cost and no votes.
    """

    parts: list[Votes | None]
    situation: Ints | None
    unvoted: dict[str, Floats]


def may_have_votes(source: PreferenceSource) -> bool:
    """False where the study itself shows that there are none. A file may still hold a matrix."""
    if isinstance(source, PreferencesFromFile):
        return source.entries not in ("probabilities", "percentages") and not source.fill_blanks
    return getattr(source, "dataset", None) in SURVEY_DATASETS


def read_votes(sources: Sources, built: Preferences, folders: Folders) -> InstanceVotes | None:
    """None unless one of the sources that gave these preferences holds votes."""
    each, situation = [entry.preferences for entry in sources.entries], None
    if isinstance(each[0], VotesBySituation | SurveyByContext):
        rows, where = each[0].situation_rows(folders)
        found: list[tuple[Votes | None, tuple[str, ...]]] = [(votes_of(rows), rows.left_out)]
        situation = where.codes.astype(np.int64)
    else:
        found = [_plain_votes(source, folders) for source in each]
    parts = [votes.in_order_of(built.arms) if votes else None for votes, _ in found]
    if not any(parts):
        return None
    # A study that lists its arms wants no others.
    is_closed = any(source.known_arms() for source in each)
    others = {} if is_closed else sources.first_costs.other_arms(built, folders)
    unvoted = others.keys() - {name for _, left_out in found for name in left_out}
    return InstanceVotes(parts, situation, {name: others[name] for name in sorted(unvoted)})


def _plain_votes(
    source: PreferenceSource, folders: Folders
) -> tuple[Votes | None, tuple[str, ...]]:
    """The votes behind one matrix, and the names that had votes but are no arms."""
    if isinstance(source, Dataset) and may_have_votes(source):
        wins = survey_wins(folders.survey, source.dataset)
        respondents = read_json(folders.survey / "report.json")["respondents"]
        # Only totals are kept, and the respondents answered about equally many questions.
        each = (wins + wins.T).sum(axis=1) / respondents
        return Votes.from_wins(CAR_NAMES, wins, respondents * each * (each - 1).clip(0)), ()
    if not isinstance(source, PreferencesFromFile) or not may_have_votes(source):
        return None, ()
    try:
        rows = source.contents(folders).vote_rows()
        return votes_of(rows), rows.left_out
    except NoVotesError:
        tally, overlap = source.contents(folders).tally(), None
    if tally.exact is not None:  # probabilities do not say how many votes stand behind them
        return None, ()
    if isinstance(tally, RankingTally):
        overlap = np.array([tally.overlap[arm] for arm in tally.arms], dtype=float)
    return Votes.from_wins(tally.arms, tally.wins, overlap), ()


def drawn_preferences(
    found: InstanceVotes | None, preferences: Preferences, costs: Costs, draw: int
) -> Preferences:
    """`preferences`, with a draw from the posterior for each matrix that comes from votes."""
    if found is None:
        raise KeyedError(
            "posterior_draws", "it needs votes, but the file holds a matrix. Remove this key."
        )
    rng, situations = np.random.default_rng(draw), preferences.situations
    matrices = preferences.matrices.copy()
    for index, votes in enumerate(found.parts):
        if votes is None:
            continue
        if found.situation is None or len(matrices) == 1:
            matrices[index] = fit_posterior(votes, costs.mean.mean(axis=0)).draw_matrix(rng)
        else:
            model = fit_contexts(votes, found.situation, len(matrices))
            error = model.pooled.draw_matrix(rng) - model.pooled.matrix
            matrices = np.array([own.draw_matrix(rng) + error for own in model.posteriors()])
            matrices = matrices.clip(0, 1)
    notes = (*preferences.notes, "Each grid point's matrix is a draw from the votes' posterior.")
    if situations is None:
        drawn = Preferences(preferences.arms, matrices[0])
    else:
        labels = situations.kind, preferences.arms, situations.names
        drawn = varying_preferences(*labels, situations.weights, matrices, situations.features)
    return replace(drawn, notes=notes, warnings=preferences.warnings)
