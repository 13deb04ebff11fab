"""Read a square matrix of probabilities, percentages or win counts."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from duelbudget.model.preferences import TOLERANCE, numbered_arms
from duelbudget.readers.arms import choose_arms
from duelbudget.readers.grid import check_size, is_blank, locate
from duelbudget.readers.options import PreferenceFile
from duelbudget.readers.rankings import RANKS_ADVICE, looks_like_ranks
from duelbudget.readers.tabular.cells import holding, is_total, key
from duelbudget.readers.tabular.numbers import NumberReader, Numbers, parse
from duelbudget.readers.tabular.table import Sheet
from duelbudget.support.arrays import Flags, Floats
from duelbudget.support.errors import InputError
from duelbudget.votes.tally import Tally

# How far a pair may be from summing to 1 through rounding in the third decimal.
_ROUNDING = 0.001 + TOLERANCE
# How many votes a probability stands for when blanks are filled.
_VOTES_A_CELL = 100
_OR_PERCENT = " If these are percentages or wins, say so with `entries`."


def read_array(array: NDArray[Any], options: PreferenceFile) -> Tally:
    check_size(len(array))
    values = np.array(array, np.float64)

    def describe(i: int, j: int) -> str:
        return f"row {i + 1}, column {j + 1} holds {values[i, j]:g}"

    return _interpret(numbered_arms(len(values)), values, False, describe, options)


def read_matrix(sheet: Sheet, options: PreferenceFile) -> Tally:
    try:
        return _read_cells(sheet, options)
    except InputError:
        if not looks_like_ranks(sheet):
            raise
    raise InputError(
        f"this holds small whole numbers, and is not a matrix of chances. {RANKS_ADVICE} If each "
        "row is a vote between numbered arms, give the file a header such as `a,b,winner`."
    )


def _read_cells(sheet: Sheet, options: PreferenceFile) -> Tally:
    names, body = locate(sheet, options.skip_rows or 0)
    size = len(names)

    def describe(i: int, j: int) -> str:
        holds = holding(body[i].cells[j])
        return f"row {body[i].number} ({names[i]!r} against {names[j]!r}) {holds}"

    point, comma = np.empty((2, size, size))
    percent, unusable = np.zeros((2, size, size), bool)
    for i, row in enumerate(body):
        point[i], comma[i], units = zip(*map(parse, row.cells), strict=True)
        if any(units):
            percent[i] = [unit == "%" for unit in units]
            unusable[i] = [unit not in ("", "%") for unit in units]
        for j in np.flatnonzero(np.isnan(point[i]) & np.isnan(comma[i])):
            unusable[i, j] = not is_blank(row.cells[j])
    _refuse(unusable, describe, "Write a number.")
    used = np.ones(size * size, bool)
    numbers = Numbers(point.ravel(), comma.ravel(), used, lambda k: describe(*divmod(k, size)))
    reader = NumberReader(sheet.delimiter, options.decimal)
    values = reader.settle([numbers], counts=options.entries == "wins")[0].reshape(size, size)
    bare = percent.any() & ~percent & (values > 0) & ~np.eye(size, dtype=bool)
    _refuse(bare, describe, "Other cells are percentages, so give it a % sign too.")
    if sheet.may_be_transposed:
        sheet.warnings.append(
            "each outer key was read as a row, which beats its inner keys. pandas' `to_json` "
            'writes columns there, which reverses every vote; save it with orient="split".'
        )
    return _interpret(tuple(names), values, bool(percent.any()), describe, options)


def _refuse(bad: Flags, describe: Callable[[int, int], str], advice: str) -> None:
    if bad.any():
        row, column = divmod(int(bad.argmax()), len(bad))
        raise InputError(f"{describe(row, column)}. {advice}")


def _margins(names: tuple[str, ...], values: Floats, are_wins: bool) -> list[int]:
    """The place of a row and a column that hold the others' totals or means, if there is one."""
    if (size := len(names)) < 3:
        return []
    for k in (size - 1, 0):
        others = np.arange(size) != k
        inner = values[np.ix_(others, others)]
        margins = np.concatenate([values[others, k], values[k, others]])
        lines = np.concatenate([inner, inner.T])
        sums, corner = np.nansum(lines, axis=1), np.nan_to_num(values[k, k])
        # Beside only two arms, a third could match their sums by chance.
        differs = np.isnan(values[k, k]) != np.isnan(inner[0, 0])
        is_clear = size > 3 or differs or np.isclose(corner, sums.sum() / 2)
        if sums.any() and is_clear and np.allclose(margins, sums, rtol=1e-3):
            return [k]
        # A total may count all games, or be left empty. Then its name or its corner shows it.
        has_total = are_wins and corner >= sums.sum() / 2 > 0 and not (inner.diagonal() > 0).any()
        is_called_total = is_total(names[k]) or key(names[k]) == "all"
        if (has_total or is_called_total) and not (margins < sums * (1 - 1e-3)).any():
            return [k]
        are_no_counts = are_wins and (margins % 1 > 0).any() and not (inner % 1 > 0).any()
        if are_no_counts or key(names[k]) in ("mean", "average", "avg", "overall", "all"):
            rivals = sums - np.tile(np.nan_to_num(inner.diagonal()), 2)
            for means in (sums / (size - 1), rivals / (size - 2)):
                if np.allclose(margins, means, rtol=0, atol=0.006 * max(1, np.nanmax(lines))):
                    return [k]
    return []


def _interpret(
    names: tuple[str, ...],
    values: Floats,
    percent: bool,
    describe: Callable[[int, int], str],
    options: PreferenceFile,
) -> Tally:
    warnings: list[str] = []
    chosen = zip(*choose_arms(names, options, warnings), strict=True)
    margins = [] if options.arms else _margins(names, values, options.entries == "wins")
    order, arms = zip(*((i, arm) for i, arm in chosen if i not in margins), strict=True)
    notes = [f"skipped the row and column {names[i]!r}, which sum up the others." for i in margins]
    values = values[np.ix_(order, order)]
    diagonal, blank = np.eye(len(arms), dtype=bool), np.isnan(values)

    def cell(i: int, j: int) -> str:
        return describe(order[i], order[j])

    _refuse((values < 0) | (values > 1e12), cell, "Write a probability, a percentage or a count.")
    if options.entries == "wins":
        wins = np.where(blank | diagonal, 0.0, values)
        if (values.diagonal() > 0).any():
            warnings.append(
                "the diagonal was ignored, although it holds numbers. Check that each row counts "
                "one arm's wins. For voters' ranks, set `entries: ranks`."
            )
        return Tally(
            arms, wins, ["read a matrix of the row's wins over the column.", *notes], warnings
        )

    given = values[~blank & ~diagonal]
    sums = (values + values.T)[~blank & ~blank.T & ~diagonal]
    hundreds = np.median(np.abs(sums - 100)) < 1 if sums.size else (values.diagonal() == 50).all()
    percent = percent or options.entries == "percentages" or bool(hundreds and not options.entries)
    whole = 100 if percent else 1
    values = values / whole
    counts = ""
    if (given % 1 == 0).all():
        counts = " If these count the row's wins over the column, set `entries: wins`."
        in_order = len(arms) > 2 and (np.sort(values) == np.arange(len(arms))).all()
        if not percent and ((values.diagonal() >= 1).any() or in_order):
            counts += f" {RANKS_ADVICE}"
    advice = f"Write a number from 0 to {whole}.{counts or _OR_PERCENT}"
    _refuse(~diagonal & (values > 1), cell, advice)
    halves = (np.abs(values - 0.5) <= TOLERANCE) | (values == 0) | blank
    _refuse(diagonal & ~halves, cell, f"Write {whole / 2:g} on the diagonal, or leave it empty.")
    gap = np.where(diagonal, 0, np.abs(values + values.T - 1))
    advice = f"Make them sum to {whole}.{counts}"
    _refuse(gap > _ROUNDING, lambda i, j: f"{cell(i, j)} and {cell(j, i)}", advice)

    upper = np.triu(~diagonal)
    triangle = any(blank[half].all() and not blank[half.T].any() for half in (upper, upper.T))
    if not (options.fill_blanks or (triangle and len(arms) > 2)):
        advice = "Write the chance that the row beats the column, or set `fill_blanks: true`."
        _refuse(blank & ~diagonal, cell, advice)
    values = np.where(blank, 1 - values.T, values)
    kind = "percentages" if percent else "probabilities"
    notes.insert(0, f"read a matrix of {kind} that the row beats the column.")
    if mirrored := np.count_nonzero(blank & ~blank.T):
        notes.append(f"{mirrored:,} blank cells were taken from their opposites.")
    if (rounded := gap > TOLERANCE).any():
        values[rounded] /= (values + values.T)[rounded]
        warnings.append(
            f"pairs that miss a sum of 1 by up to 0.001 were rescaled ({rounded.sum() // 2:,})."
        )
    return Tally(arms, _VOTES_A_CELL * np.nan_to_num(values), notes, warnings, exact=values)
