"""The votes that each row of a table casts."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from duelbudget.readers.counts import read_counts, read_wins
from duelbudget.readers.outcomes import read_outcomes
from duelbudget.readers.tabular.column import Codes
from duelbudget.readers.vocabulary import read_flags, spelling, spelt_as
from duelbudget.readers.vote_table import VoteTable
from duelbudget.support.arrays import Flags, Floats
from duelbudget.support.errors import InputError, listing
from duelbudget.support.words import counted


class Verdicts(NamedTuple):
    """For each verdict: its row, its arms as shown, and the first one's share of the win.

    A verdict stands for `times` votes, each with a relative `weight` if votes are weighted.
    """

    row: Codes
    first: Codes
    second: Codes
    share: Floats
    times: Floats
    weight: Floats | None

    def take(self, at: NDArray[Any]) -> "Verdicts":
        if at.dtype == bool and at.all():
            return self
        return Verdicts._make(None if array is None else array[at] for array in self)


def read_verdicts(rows: VoteTable) -> Verdicts:
    """The verdicts in the order of their rows. Rows that give none are dropped.

    Until the end, arrays broadcast to rows by verdicts, and a share of NaN is no verdict.
    """
    layout, options, why = rows.layout, rows.options, "with an outcome listed under `skip`"
    _refuse_idle_keys(rows)
    if options.skip and (numeric := layout.scores or layout.wins):
        rows.drop(np.any([spelt_as(column, options.skip) for column in numeric], 0), why)
    swapped = np.zeros((len(rows.keep), 1), bool)
    if options.swapped_where:
        swapped = rows.meeting(options.swapped_where, "swapped_where")[:, None]
    if listed := rows.table.named(options.swapped, "swapped"):
        swapped = swapped ^ np.array([column in listed for column in layout.outcomes])
    times, weight = np.ones((1, 1)), None
    if layout.wins:
        times = np.column_stack(read_wins(rows))
        share = np.where(times > 0, [1, 0, 0.5], np.nan)
    else:
        share = _single_votes(rows, swapped)
        missing = np.isnan(share)
        rows.drop(missing.sum(axis=1) >= (1 if options.skip_whole_rows else share.shape[1]), why)
        if others := int(missing[rows.keep].sum()):
            rows.notes.append(f"dropped {counted(others, 'verdict')} listed under `skip`.")
        if layout.count:  # it may hold fractions only if the study names it
            times = read_counts(rows, layout.count, whole=not options.count)[:, None]
    if options.outcome_weights:
        weight = _outcome_weights(rows, options.outcome_weights)
    if layout.sample_weight:
        own = read_counts(rows, layout.sample_weight, whole=False)[:, None]
        weight = own if weight is None else own * weight
    if len(layout.outcomes) > 1:
        _check_swapped(rows, np.where(swapped, 1 - share, share))
    row, a, b = (each[:, None] for each in (np.arange(len(share), dtype=np.int32), rows.a, rows.b))
    arrays = row, np.where(swapped, b, a), np.where(swapped, a, b), share, times, weight
    flat = (None if x is None else np.broadcast_to(x, share.shape).reshape(-1) for x in arrays)
    return Verdicts._make(flat).take((rows.keep[:, None] & ~np.isnan(share)).ravel())


def _single_votes(rows: VoteTable, swapped: Flags) -> Floats:
    """The first arm's share in each outcome column, or else the one share of each row."""
    layout, tied = rows.layout, np.zeros(len(rows.keep), bool)
    for column in layout.ties:
        tied |= read_flags(column, rows.keep)
    share = np.ones((len(tied), max(1, len(layout.outcomes))))
    if layout.scores:
        share[:, 0] = _compare_scores(rows)
    for k, column in enumerate(layout.outcomes):
        own = np.broadcast_to(swapped, share.shape)[:, k]
        for order in np.unique(own[rows.keep]).tolist():
            np.copyto(share[:, k], read_outcomes(rows, column, order, tied), where=own == order)
    share[tied[:, None] & ~np.isnan(share)] = 0.5
    return share


def _outcome_weights(rows: VoteTable, weights: dict[str, float]) -> Floats:
    """Each verdict's weight, which is 1 unless listed. [[A>B]] and A>B are the same outcome."""

    def bare(text: str) -> str:
        return spelling(text).strip("[]")

    given, columns = {bare(text): each for text, each in weights.items()}, rows.layout.outcomes
    if given.keys().isdisjoint(map(bare, held := rows.texts(columns))):
        rows.warnings.append(
            f"`outcome_weights` lists {listing(weights, 5)}, but the outcomes are "
            f"{listing(sorted(held), 8)}, so every vote weighs the same."
        )
    return np.column_stack([c.map(lambda t: given.get(bare(t), 1), float) for c in columns])


def _compare_scores(rows: VoteTable) -> Floats:
    """The first arm's share: 1 for the better score, and half for an equal one."""
    advice = "Write a score. If the match has no result, list this spelling under `skip`."
    cells = [(column, rows.keep) for column in rows.layout.scores]
    (first, second), units = rows.reader.read(cells, advice, flags=True)
    if units[0] != units[1]:
        raise InputError(f"the scores are in the units {listing(sorted(units))}. Use one unit.")
    is_better = first < second if rows.options.better_score == "lower" else first > second
    return np.where(first == second, 0.5, is_better)


def _check_swapped(rows: VoteTable, share_of_a: Floats) -> None:
    """Verdicts on the same pair agree more often than not, unless one is read in reverse."""
    first, *others = share_of_a[rows.keep].T - 0.5
    name, *names = (column.name for column in rows.layout.outcomes)
    for other_name, other in zip(names, others, strict=True):
        differ, agree = np.count_nonzero(first * other < 0), np.count_nonzero(first * other > 0)
        if differ - agree > 2 * (differ + agree) ** 0.5:  # two standard errors
            rows.warnings.append(
                f"{other_name!r} contradicts {name!r} in {differ:,} of {differ + agree:,} "
                "rows that both decide. Check `swapped`: it lists the verdicts whose A is `arm_b`."
            )


def _refuse_idle_keys(rows: VoteTable) -> None:
    layout, options = rows.layout, rows.options
    if options.better_score and not layout.scores:
        raise InputError("`better_score` needs score columns. Name `score_a` and `score_b`.")
    skip = () if layout.scores or layout.wins else ("skip",)
    about_outcomes = ("outcome_is", "outcome_scale", "outcome_weights", "skip_whole_rows")
    for option in ("a_wins", "b_wins", "tie", *skip, *about_outcomes):
        if getattr(options, option) and not layout.outcomes:
            raise InputError(f"`{option}` needs an outcome column. Name it with `outcome`.")
    for option in ("swapped", "swapped_where", "both_sides"):
        if getattr(options, option) and layout.a_won:
            raise InputError(f"`{option}` is for two sides. Name them with `arm_a` and `arm_b`.")
