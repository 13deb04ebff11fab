"""How many votes a row stands for: its count, or its wins, losses and ties."""

from itertools import permutations

import numpy as np

from duelbudget.readers import vocabulary as usual
from duelbudget.readers.tabular.column import Column, names_of
from duelbudget.readers.tabular.numbers import parse, rough_numbers
from duelbudget.readers.vote_table import VoteTable
from duelbudget.support.arrays import Floats
from duelbudget.support.errors import InputError, listing

_VOTES = (0, 1e12)
# How far shares that were rounded may be from summing to 1.
_ROUNDING = 0.02


def read_counts(rows: VoteTable, column: Column, whole: bool) -> Floats:
    """Counts or weights, with 0 outside the kept rows."""
    advice = "Write a number from 0 to 10^12."
    column.refuse(rows.keep & column.map(lambda text: bool(parse(text).unit), bool), advice)
    (counts,), _ = rows.reader.read([(column, rows.keep)], advice, _VOTES, whole=whole, counts=True)
    counts[~rows.keep] = 0
    advice = "Write a whole number. If these are weights, name the column with `sample_weight`."
    column.refuse(whole & (counts % 1 > 0), advice)
    return counts


def read_wins(rows: VoteTable) -> list[Floats]:
    """The first arm's wins, the second's, and the ties, with 0 outside the kept rows."""
    wins, draws, count = rows.layout.wins, rows.layout.ties, rows.layout.count
    cells = [(c, rows.keep) for c in wins] + [(c, rows.keep & c.filled()) for c in draws]
    advice = "Write a number of votes, from 0 to 10^12, or list this spelling under `skip`."
    read, units = rows.reader.read(cells, advice, _VOTES, flags=True, counts=True)
    if not {*units} <= {"", "%"}:
        raise InputError(f"the wins are in {listing(sorted({*units} - {''}))}. Write bare numbers.")
    values = np.where([used for _, used in cells], read, 0) / (100 if "%" in units else 1)
    first, ties = values[0], values[len(wins) :].sum(axis=0)
    counts = read_counts(rows, count, whole=not rows.options.count) if count else None
    if len(wins) == 1 and counts is not None:
        is_rate = "%" in units[0] + wins[0].name or bool(wins[0].words & usual.SHARES)
        are_shares = (first + ties <= 1).all() and (first % 1 > 0).any() and (counts > 1).any()
        if is_rate or are_shares:
            first, ties = first * counts, ties * counts
        advice = "That is more than the row's `count`."
        if is_rate:
            advice = "Write the rates of wins and ties as shares of 1, or with a % sign."
        wins[0].refuse(first + ties > counts * (1 + 1e-9), advice)
        return [first, np.maximum(counts - first - ties, 0), ties]

    second, names = values[1], (wins[0].key, wins[1].key)
    are_flags = {names, names[::-1]} & usual.WIN_FLAGS.keys() and np.isin(values, (0, 1)).all()
    if are_flags and not draws:
        ties = (rows.keep & (first == second)).astype(float)  # two flags can show no other tie
        first, second = first * (1 - ties), second * (1 - ties)
    total = first + second + ties
    rows.warn(rows.keep & (total == 0), "skipped {} with no win and no tie")
    fall_short = total.max() <= 1 and (total[total > 0] < 1 - _ROUNDING).any()
    if not count and not draws and fall_short:
        rows.warnings.append(
            "the two arms' shares sum to less than 1 in some rows, and the rest was left out. "
            "If it is ties, give them a column and name it with `ties`."
        )
    if not count or counts is None or np.allclose(total, counts):
        return [first, second, ties]
    # A count that is not the sum of the wins is the number of votes that they are shares of.
    if any((np.abs(total[total > 0] / whole - 1) <= _ROUNDING).all() for whole in (1, 100)):
        return [each * counts / np.where(total, total, 1) for each in (first, second, ties)]
    raise InputError(
        f"{count.describe(int(np.isclose(total, counts).argmin()))}, which is not the sum of the "
        "row's wins and ties. Name any column of ties with `ties`, or else set "
        f"`unused: {count.name}`."
    )


def check_count(rows: VoteTable) -> None:
    """A column that has the name of a count may hold weights, row numbers or anything else."""
    layout, column = rows.layout, rows.layout.count
    if column is None or len(layout.wins) == 1:
        return
    name, values = column.name, rough_numbers(column, rows.keep)
    parts = [rough_numbers(each, rows.keep) for each in layout.results if layout.wins]
    if parts and np.allclose(np.nansum(parts, axis=0), values):
        return
    if rows.options.count:
        # Half a vote is a tie. Other fractions in a log of single votes are weights.
        is_weight = (values % 0.5 > 0).any() and not rows.is_table_of_counts()
        if is_weight and layout.sample_weight is None:
            layout.count, layout.sample_weight = None, column
        return
    splits = [other for other in rows.unread if other.codes.max() + 1 < len(values)]
    is_log = rows.has_repeats([*layout.results, *splits])
    if column.key == "weight":
        is_count = rows.is_table_of_counts() and not rows.unread and not (values % 1 > 0).any()
    else:
        is_count = column.key not in usual.VAGUE_COUNTS or not is_log
    doubt = (
        f"column {name!r} may not count votes. If it does, set `count: {name}`. If each row is "
        f"one vote with a weight, as in a survey, set `sample_weight: {name}`. If it is "
        f"something else, set `unused: {name}`."
    )
    if not is_count and (values != 1).any():
        raise InputError(doubt)
    if not layout.wins and _are_row_numbers(rows, column):
        raise InputError(
            f"column {name!r} could hold row numbers, or counts of votes. Set "
            f"`unused: {name}` for row numbers, or `count: {name}` for counts."
        )
    has_ids = len(values) >= 10 and any(c.name for c in rows.unread if c not in splits)
    if is_log and has_ids and (values != 1).any():
        rows.warnings.append(f"each row has its own id, as single votes do, so {doubt}")


def _are_row_numbers(rows: VoteTable, column: Column) -> bool:
    """Row numbers may restart or have gaps. A few counts may run 1, 2, 3 by chance."""
    values = rough_numbers(column)
    values = values[~np.isnan(values)]
    steps = np.diff(values)
    if len(values) < 3 or not steps.all():
        return False
    if values[0] <= 1 and (steps == 1).all() and (column.key == "n" or len(values) > 4):
        return True
    in_runs = ((steps == 1) | (values[1:] == values[0])).all() and (steps == 1).mean() > 0.6
    in_order = (steps > 0).all() or (steps < 0).all() or (np.diff(np.sort(values)) == 1).all()
    return bool(in_runs or in_order) and rows.has_repeats(rows.layout.results)


def check_match_points(rows: VoteTable) -> None:
    """Scores that add up to a number of games are wins, with half a point for a draw."""
    layout = rows.layout
    if not layout.scores or rows.options.better_score:
        return
    first, second = layout.scores
    a, b = rough_numbers(first), rough_numbers(second)
    played = rows.keep & np.isfinite(a + b)
    played &= played.cumsum() <= 1000
    a, total = a[played], (a + b)[played]
    if not played.any() or min(a.min(), b[played].min()) < 0:
        return
    count = [layout.count] if layout.count else []
    others = {c: rough_numbers(c, played) for c in rows.unread + count}
    others = {c: values for c, values in others.items() if c in count or np.isfinite(values).all()}
    shared_words, several = first.words & second.words, total.max() > 1
    games = [c for c in others if c in count or c.words & usual.GAMES]
    # Goals and their total share a word, and so do the games of a tennis match.
    sums = [c for c in others if np.allclose(others[c], total) and not c.words & shared_words]
    sums = sums if several else []
    halves = np.count_nonzero(a % 1) if not (total % 1).any() and not (a % 0.5).any() else 0
    # Without a draw to show it, a log of sets won 6-4 looks the same, but its pairs meet again.
    if sums and (halves or ({*sums} & {*games} and not rows.has_repeats([]))):
        layout.scores, layout.wins = (), layout.scores
        return
    are_shares = np.allclose(total, total[0]) and round(total[0], 6) in (1, 100)
    if (
        ({*sums} & {*games} if "home" in rows.sides or "goals" in shared_words else sums)
        or (several and halves > 1)
        or (halves and total.min() > 20)
        or shared_words & {"win", "wins", "won", "votes", "count"}
        or (are_shares and games and not np.isin(a, (0, 0.5, 1)).all())
        or any(
            several and whole in games and np.allclose(others[whole], total + others[draws])
            for whole, draws in permutations(others, 2)
        )
    ):
        beside = f" beside {names_of(sums or games)}" if sums or games else ""
        raise InputError(
            f"{first.name!r}, {second.name!r}{beside} may be points or wins over several games. If "
            "so, name them with `wins_a` and `wins_b`, and any draws that they leave out with "
            "`ties`, or if they are shares, the games with `count`. If each row is one match, set "
            "`better_score: higher`."
        )
