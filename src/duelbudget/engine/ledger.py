"""The ledger: it charges each duel to the budget, and knows nothing of who plays or wins."""

from typing import NamedTuple

import numpy as np

from duelbudget.model.contract import kernel
from duelbudget.support.arrays import Floats

# Ten duels that cost 0.1 fit a budget of 1, whatever binary fractions make of them.
ROUNDING = 1e-14


class Ledger(NamedTuple):
    """Arrays have an entry for each resource, in the costs' own units."""

    budget: Floats
    ceiling: Floats  # the most that one play can cost
    fee: Floats  # for each vote, besides its two arms
    overspend_counts: bool
    spent: Floats
    lost_digits: Floats  # for `kahan_add`


def new_ledger(
    budget: Floats, ceiling: Floats, fee: Floats | float = 0.0, overspend_counts: bool = False
) -> Ledger:
    rows = np.zeros((5, len(budget)))
    rows[0], rows[1], rows[2] = budget, ceiling, fee
    return Ledger(rows[0], rows[1], rows[2], overspend_counts, rows[3], rows[4])


@kernel
def overspends(ledger: Ledger, u: Floats, v: Floats) -> bool:
    """Whether a duel with these two costs would take any resource past its budget."""
    for r in range(len(u)):
        cost = u[r] + v[r] + ledger.fee[r]
        if ledger.spent[r] + cost > ledger.budget[r] * (1 + ROUNDING):
            return True
    return False


def short_of_reserve(ledger: Ledger, duels: int) -> int | None:
    """A resource that this many more duels, at the highest cost, would take past its budget."""
    reserve = duels * (2 * ledger.ceiling + ledger.fee)
    short = ledger.spent + reserve > ledger.budget * (1 + ROUNDING)
    return int(short.argmax()) if short.any() else None


@kernel
def kahan_add(sums: Floats, lost_digits: Floats, index: int, value: float) -> None:
    """Kahan's compensated summation, so that a billion small terms still add up."""
    addend = value - lost_digits[index]
    total = sums[index] + addend
    lost_digits[index] = (total - sums[index]) - addend
    sums[index] = total


@kernel
def charge(ledger: Ledger, u: Floats, v: Floats) -> None:
    """Add a duel to the spend, and scale `u` and `v` to [0, 1], as a policy sees them."""
    for r in range(len(u)):
        kahan_add(ledger.spent, ledger.lost_digits, r, u[r] + v[r] + ledger.fee[r])
        if ledger.ceiling[r] != 1:
            u[r] /= ledger.ceiling[r]
            v[r] /= ledger.ceiling[r]


@kernel
def copy_spend(ledger: Ledger, into: Floats) -> None:
    """The spend so far, less any rounding that took it past the budget."""
    for r in range(len(into)):
        spent = ledger.spent[r]
        into[r] = spent if ledger.overspend_counts else min(spent, ledger.budget[r])
