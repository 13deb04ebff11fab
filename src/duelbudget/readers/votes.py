"""Read the votes of a table."""

from dataclasses import dataclass
from itertools import chain

import numpy as np

from duelbudget.readers import vocabulary as usual
from duelbudget.readers.arms import largest_group, positions, too_many_arms
from duelbudget.readers.counts import check_count, check_match_points
from duelbudget.readers.options import PreferenceFile
from duelbudget.readers.periods import phases_of
from duelbudget.readers.repeats import count_votes_once
from duelbudget.readers.tabular.cells import is_missing, lookalikes, may_be_subtotal, natural
from duelbudget.readers.tabular.column import Codes, Column, Labelled, names_of
from duelbudget.readers.tabular.dates import required_dates
from duelbudget.readers.tabular.table import Table
from duelbudget.readers.unread_checks import check_unread, has_unread_order
from duelbudget.readers.verdicts import Verdicts, read_verdicts
from duelbudget.readers.vote_table import VoteTable
from duelbudget.support import limits
from duelbudget.support.arrays import Floats
from duelbudget.support.errors import InputError, listing
from duelbudget.support.words import counted, whole
from duelbudget.votes.posterior.pairs import ratio, sums
from duelbudget.votes.posterior.votes import Votes
from duelbudget.votes.tally import Tally

# The grouping of the votes that come from one row of the file.
ROW = "row"


@dataclass(eq=False, kw_only=True)
class VoteRows(Tally):
    """The tally of a table, with its `individual` votes and each one's `row` in the file.

    The votes' groupings are the columns of the key `group`, and `ROW` where a row gives several
    votes. Without that key, the unread columns in which some values repeat are the candidates.
    """

    individual: Votes
    row: Codes
    group: Labelled | None  # in the first column of `group`
    situation: Labelled | None  # the context, or the phase

    def votes(self) -> Votes:
        return self.individual


def read_votes(table: Table, options: PreferenceFile) -> VoteRows:
    """The votes that the study keeps."""
    rows = VoteTable(table, options)
    check_match_points(rows)
    check_count(rows)
    rows.notes.insert(0, _describe(rows))
    is_ordered = not (rows.lists or has_unread_order(rows))
    votes = read_verdicts(rows)
    check_unread(rows)
    # Which of a game's two rows comes first says nothing of how it was played.
    is_ordered &= not count_votes_once(rows, votes)
    votes = votes.take(rows.keep[votes.row])
    if rows.lists:
        votes = _one_for_each_rival(votes, rows)
    votes, arms = _between_chosen_arms(votes, rows)
    weight = _weighted(votes, rows, len(arms))

    rows.keep = np.zeros(len(rows.keep), bool)
    rows.keep[votes.row] = True
    at = np.cumsum(rows.keep, dtype=np.int32)[votes.row] - 1  # each vote's place among kept rows
    groups = table.named(options.group, "group")
    for column in groups:
        rows.refuse_non_names(column, "a group")
    groupings = _groupings(rows, groups, votes.row)
    if len(rows.layout.outcomes) > 1 or any(len(members) > 1 for members in rows.lists.values()):
        groupings[ROW] = at
    individual = Votes(
        arms,
        votes.first,
        votes.second,
        votes.share,
        weight,
        groupings,
        candidates=_groupings(rows, rows.unread, votes.row) if options.group is None else {},
        sides_as_shown=is_ordered and _are_as_shown(votes, rows),
        cast=None if votes.weight is None else votes.times,
    )
    listed = {name for name, code in rows.known.items() if code not in rows.lists}
    situation = _situations(rows)
    wins = _wins(individual)
    if not options.arms:
        _refuse_margins(arms, wins, rows)
    return VoteRows(
        arms,
        wins,
        rows.notes,
        list(dict.fromkeys(rows.warnings + _doubtful_names(arms, rows))),
        left_out=tuple(sorted(listed.difference(arms), key=natural)),
        individual=individual,
        row=votes.row + table.first_row,
        group=groups[0].labelled(rows.keep).take(at) if groups else None,
        situation=situation and situation.take(at),
    )


def _situations(rows: VoteTable) -> Labelled | None:
    """The context or the phase of each kept row."""
    options, table = rows.options, rows.table
    if options.date:
        dates = required_dates(table.column(options.date, "date"), rows.keep, options.day_first)
        return phases_of(dates, options.period)
    if options.context:
        return rows.labels(table.column(options.context, "context"), "context")
    return None


def _wins(votes: Votes) -> Floats:
    """The wins of arm i over arm j."""
    i, j, size = votes.first, votes.second, len(votes.arms)
    wins = sums(i * size + j, votes.share * votes.weight, size * size)
    wins += sums(j * size + i, (1 - votes.share) * votes.weight, size * size)
    return wins.reshape(size, size)


def _refuse_margins(arms: tuple[str, ...], wins: Floats, rows: VoteTable) -> None:
    """Subtotals in a table of counts would read as votes against an arm called Total."""
    for k, arm in enumerate(arms):
        if not may_be_subtotal(arm):
            continue
        others = np.arange(len(arms)) != k
        inner = wins[np.ix_(others, others)]
        margins = (wins[others, k], inner.sum(axis=1)), (wins[k, others], inner.sum(axis=0))
        if inner.any() and any(np.allclose(margin, total) for margin, total in margins):
            where = {column.name: {"not": arm} for column in (rows.layout.a, rows.layout.b)}
            raise InputError(
                f"the rows of {arm!r} add up the other rows. Drop them with `where: {where}`, or "
                "if it is an arm, list the `arms`."
            )


def _one_for_each_rival(votes: Verdicts, rows: VoteTable) -> Verdicts:
    """Repeat a vote with a list on either side, once for each of the list's members."""
    members = [rows.lists.get(code, [code]) for code in range(len(rows.known))]
    sizes, flat = np.array(list(map(len, members))), np.array(list(chain(*members)), np.int32)
    for side in ("first", "second"):
        codes = getattr(votes, side)
        places = np.repeat(np.arange(len(codes), dtype=np.int32), sizes[codes])
        within = np.arange(len(places)) - np.searchsorted(places, places)
        arms = flat[(sizes.cumsum() - sizes)[codes[places]] + within]
        votes = votes.take(places)._replace(**{side: arms})
    return votes.take(votes.first != votes.second)


def _between_chosen_arms(votes: Verdicts, rows: VoteTable) -> tuple[Verdicts, tuple[str, ...]]:
    """Apply `arms` and `connected`, and number the arms in their final order."""
    names, options = list(rows.known), rows.options
    order = positions(names, options.arms or ())
    if order and rows.lists:
        votes = votes.take(np.isin(votes.first, order) & np.isin(votes.second, order))
    if not len(votes.row):
        raise InputError("every vote is left out by `arms` or `skip`. Keep some.")
    if options.connected:
        cast = votes.take(votes.times * (1 if votes.weight is None else votes.weight) > 0)
        inside = largest_group(names, cast.first, cast.second, rows.notes)
        votes = votes.take(inside[votes.first] & inside[votes.second])
    present = np.zeros(len(names), bool)
    present[votes.first] = present[votes.second] = True
    order = order or sorted(np.flatnonzero(present).tolist(), key=lambda i: natural(names[i]))
    order = [i for i in order if present[i] or not options.connected]
    if len(order) > limits.ARMS:
        raise too_many_arms()
    position = np.zeros(len(names), np.int32)
    position[order] = np.arange(len(order))
    numbered = votes._replace(first=position[votes.first], second=position[votes.second])
    return numbered, tuple(names[i] for i in order)


def _weighted(votes: Verdicts, rows: VoteTable, arms: int) -> Floats:
    """What each vote counts for. A pair's weights sum to Kish's (Σw)² / Σw² votes.

    So the pair has its weighted share of wins, and never more votes than were cast.
    """
    total, ties = votes.times.sum().round(6), votes.times[votes.share == 0.5].sum().round(6)
    rows.notes.append(
        f"read {counted(total, 'vote')}, including {counted(ties, 'tie')} "
        "(half a win for each arm)."
    )
    if votes.weight is None:
        return votes.times
    pairs = np.minimum(votes.first, votes.second) * arms + np.maximum(votes.first, votes.second)
    weights, squares = (sums(pairs, votes.times * votes.weight**power, arms**2) for power in (1, 2))
    scaled: Floats = votes.times * votes.weight * ratio(weights, squares)[pairs]
    rows.notes.append(f"with their weights, they are worth {whole(scaled.sum())} unweighted votes.")
    return scaled


def _groupings(rows: VoteTable, columns: list[Column], row: Codes) -> dict[str, Codes]:
    """Each vote's group in each column. One that the study does not name must form groups."""
    found = {}
    for column in columns:
        sizes = np.bincount(column.codes[rows.keep].astype(np.int32) + 1, minlength=2)[1:]
        if rows.options.group or 1 < sizes.max() < np.count_nonzero(rows.keep):
            name = column.name
            if name in ("", ROW) or rows.table.header.count(name) > 1:
                name = f"{name} (column {column.position + 1})".strip()
            number = np.append(np.cumsum(sizes > 0) - 1, -1).astype(np.int32)
            found[name] = number[column.codes[row]]
    return found


def _are_as_shown(votes: Verdicts, rows: VoteTable) -> bool:
    """Whether the votes' first arms can be taken for those that the voters saw first.

    They cannot if each arm keeps to one side, as a baseline and its challengers do, or if the file
    is of a kind that writes all its verdicts in one order.
    """
    left, right = (np.bincount(s, minlength=limits.ARMS) > 0 for s in (votes.first, votes.second))
    is_one_order = any(column.key in usual.NOT_AS_SHOWN for column in rows.layout.columns)
    return bool((left & right).any()) and not (rows.layout.a_won or is_one_order)


def _describe(rows: VoteTable) -> str:
    def names(*columns: Column | None) -> str:
        return " and ".join(repr(column.name) for column in columns if column)

    layout = rows.layout
    parts = [f"the arms from {names(layout.a, layout.b)}"]
    if layout.a_won:
        parts = [f"the winner from {names(layout.a)} and the loser from {names(layout.b)}"]
    if layout.scores:
        better = rows.options.better_score or "higher"
        parts.append(f"scores from {names(*layout.scores)} (the {better} wins)")
    roles = {
        "outcomes": names(*layout.outcomes),
        "wins": names(*layout.wins),
        "ties": names(*layout.ties),
        "counts": names(layout.count),
        "weights": names(layout.sample_weight),
    }
    parts += [f"{role} from {columns}" for role, columns in roles.items() if columns]
    unused = [c for c in rows.table.columns if c.name and not c.role and c not in layout.columns]
    return f"took {', '.join(parts)}." + (f" Not used: {names_of(unused, 8)}." if unused else "")


def _doubtful_names(arms: tuple[str, ...], rows: VoteTable) -> list[str]:
    warnings = [
        f"{listing(group)} differ only in case, spacing or the like, and are read as different "
        "arms. To merge them, use `rename`."
        for group in lookalikes(arms)[:5]
    ]
    if rows.layout.a_won and (ties := [arm for arm in arms if usual.is_tie(arm)]):
        warnings.append(
            f"{listing(ties)} is read as an arm. To record a tie, name both arms and add a "
            "column `tie` that holds 1."
        )
    meant = ("NA", *(rows.options.arms or ()))
    if gaps := [arm for arm in arms if is_missing(arm) and arm not in meant]:
        warnings.append(
            f"{listing(gaps)} is read as an arm's name. If it marks a missing value, drop its "
            f"rows with `where` and `{{not: {gaps}}}` on both arm columns."
        )
    return warnings
