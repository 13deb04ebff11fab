"""The votes behind an instance, and true matrices drawn from their posterior."""

from dataclasses import dataclass, replace

import numpy as np

from duelbudget.model.costs import Costs
from duelbudget.model.preferences import Preferences, varying_preferences
from duelbudget.readers.votes import VoteRows
from duelbudget.sources.source import Folders
from duelbudget.study.sources import Sources
from duelbudget.support.arrays import Floats, Ints
from duelbudget.support.errors import KeyedError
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


def read_votes(sources: Sources, built: Preferences, folders: Folders) -> InstanceVotes | None:
    """None unless one of the sources that gave these preferences holds votes."""
    each = [entry.preferences for entry in sources.entries]
    tallies = [source.tally(folders) if source.may_have_votes() else None for source in each]
    found = [tally.votes() if tally else None for tally in tallies]
    if not any(found):
        return None
    parts = [votes.in_order_of(built.arms) if votes else None for votes in found]
    where = tallies[0].situation if isinstance(tallies[0], VoteRows) else None
    # A study that lists its arms wants no others.
    is_closed = any(source.known_arms() for source in each)
    others = {} if is_closed else sources.first_costs.other_arms(built, folders)
    left_out = {name for tally in tallies if tally for name in tally.left_out}
    unvoted = {name: others[name] for name in sorted(others.keys() - left_out)}
    return InstanceVotes(parts, where.codes.astype(np.int64) if where else None, unvoted)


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
