"""The keys that choose among a file's arms: `rename`, `arms` and `connected`."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from duelbudget.readers.options import FileOptions, PreferenceFile
from duelbudget.readers.tabular.cells import tidy
from duelbudget.support import limits
from duelbudget.support.arrays import Flags
from duelbudget.support.errors import InputError, listing, suggest
from duelbudget.votes.tally import Tally


def too_many_arms() -> InputError:
    return InputError(
        f"there are more than {limits.ARMS:,} arms, which is the limit. "
        "Check that the right columns are read, or choose some arms with `arms`."
    )


def positions(names: Sequence[str], wanted: Iterable[str]) -> list[int]:
    """The positions in `names` of the study's `arms`, in the study's order."""
    position = {name: i for i, name in enumerate(names)}
    for name in wanted:
        if tidy(name) not in position:
            raise InputError(f"`arms` lists {name!r}, which is not there. {suggest(name, names)}")
    return [position[tidy(name)] for name in wanted]


def choose_arms(
    names: Sequence[str], options: PreferenceFile, warnings: list[str]
) -> tuple[list[int], tuple[str, ...]]:
    """Apply `rename` and `arms` to the names of a matrix or of rankings.

    Give the kept ones' positions and new names.
    """
    warnings += idle_renames(names, options)
    new = [(options.rename or {}).get(name, name) for name in names]
    for name, times in Counter(new).most_common(1):
        if times > 1:
            cause = " after `rename`" if options.rename else ""
            raise InputError(f"{times} arms are named {name!r}{cause}. Give each its own name.")
    order = positions(new, options.arms) if options.arms else list(range(len(new)))
    if len(order) > limits.ARMS:
        raise too_many_arms()
    return order, tuple(new[i] for i in order)


def idle_renames(spelt: Iterable[str], options: FileOptions) -> list[str]:
    """A warning if `rename` lists names that the file does not hold."""
    names: Collection[str] = dict.fromkeys(spelt) if options.rename else ()
    if not (idle := [old for old in options.rename or () if old not in names]):
        return []
    hint = suggest(idle[0], names, 5)
    return [f"`rename` lists {listing(idle, 5)}, which the file lacks. {hint}"]


def largest_group(
    names: list[str], first: NDArray[Any], second: NDArray[Any], notes: list[str]
) -> Flags:
    """Mark the group with the most arms, or among such groups, the one with the most entries."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    met = coo_array((np.ones(len(first), bool), (first, second)), shape=(len(names), len(names)))
    count, group = connected_components(met, directed=False)
    arms, votes = np.bincount(group), np.bincount(group[first], minlength=count)
    best, *others = np.lexsort((-votes, -arms))[:2]

    def members(chosen: Flags) -> str:
        return listing(compress(names, chosen), 8)

    for other in others:
        if (arms[other], votes[other]) == (arms[best], votes[best]):
            raise InputError(
                f"no group of arms is the largest: [{members(group == best)}] and "
                f"[{members(group == other)}] are of one size. Choose one with `arms`."
            )
    kept: Flags = group == best
    if (outside := ~kept & (votes[group] > 0)).any():
        notes.append(f"kept the largest connected group of arms, without {members(outside)}.")
    return kept


def keep_largest_group(tally: Tally) -> None:
    """Cut a matrix or rankings down to their largest connected group of arms."""
    first, second = np.nonzero(np.triu(tally.wins + tally.wins.T, 1))
    kept = largest_group(list(tally.arms), first, second, tally.notes)
    square = np.ix_(kept, kept)
    tally.arms, tally.wins = tuple(compress(tally.arms, kept)), tally.wins[square]
    tally.exact = None if tally.exact is None else tally.exact[square]
    tally.overlap = None if tally.overlap is None else tally.overlap[kept]
