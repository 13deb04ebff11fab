"""Contexts and phases: the situations of a problem, each with its own preference matrix."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from duelbudget.model.objectives.borda import borda_scores
from duelbudget.model.objectives.condorcet import condorcet_winners
from duelbudget.support import limits
from duelbudget.support.arrays import Floats, Ints
from duelbudget.support.errors import InputError

CONTEXT, PHASE = "context", "phase"


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Borda scores from halves of the votes, by halving, situation and arm.

    `fitted` are those of matrices fitted on one half. `tested` are what the other half shows.
    """

    fitted: Floats
    tested: Floats


@dataclass(frozen=True, eq=False)
class Situations:
    """The first axis of every array is the context or the phase, and `weights` sum to 1.

    Each round's context is drawn by weight and shown to the learner, with its `features`. Phases
    come in order, share the horizon by weight, and are not shown. `held_out` is there if the
    matrices were fitted to votes.
    """

    kind: str
    names: tuple[str, ...]
    weights: Floats
    matrices: Floats
    features: Floats
    held_out: HeldOut | None = None

    def __len__(self) -> int:
        return len(self.names)

    @property
    def in_order(self) -> bool:
        return self.kind == PHASE

    @cached_property
    def borda(self) -> Floats:
        """By situation and arm."""
        return borda_scores(self.matrices)

    @cached_property
    def condorcet_winners(self) -> Ints:
        """Each situation's winner, or NO_WINNER."""
        return condorcet_winners(self.matrices)

    def phase_ends(self, horizon: int) -> Floats:
        """The rounds played when each phase ends, which need not be whole. Contexts have none."""
        if not self.in_order:
            return np.zeros(0)
        ends: Floats = horizon * self.weights.cumsum()
        whole = np.isclose(ends, ends.round(), rtol=1e-11, atol=0)
        ends[whole] = ends[whole].round()
        return ends


def check_size(kind: str, count: int, arms: int, features: int = 0) -> None:
    """Raise InputError if these situations are past a limit. Call it before building them."""
    most = limits.PHASES if kind == PHASE else limits.CONTEXTS
    if not 1 <= count <= most:
        raise InputError(f"there are {count:,} {kind}s; an instance takes from 1 to {most:,}.")
    if features > limits.FEATURES:
        raise InputError(f"there are {features:,} features; the limit is {limits.FEATURES:,}.")
    if count * (arms**2 + features) > limits.MATRIX_ENTRIES:
        raise InputError(
            f"{count:,} {kind}s of {arms:,} arms would hold more than {limits.MATRIX_ENTRIES:,} "
            f"numbers, which is the limit. Use fewer {kind}s or fewer arms."
        )
