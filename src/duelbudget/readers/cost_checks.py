"""Signs that the rows of a cost file are not all observations of one kind."""

import re
from itertools import product
from typing import Any

import numpy as np

from duelbudget.readers.options import CostFile
from duelbudget.readers.rows import OR_UNUSED, Rows
from duelbudget.readers.tabular.cells import is_missing, may_be_subtotal, words
from duelbudget.readers.tabular.column import Codes, Column
from duelbudget.readers.tabular.numbers import rough_number
from duelbudget.readers.vocabulary import COUNTS, GROUPS, spelling
from duelbudget.support.arrays import Flags, Floats, Ints
from duelbudget.support.errors import InputError, listing
from duelbudget.support.words import plain

# A region or a setting may make a call several times dearer. A failure or a cache does more.
_OTHER_SCALE, _DOUBTFUL_SCALE = 20, 5
_MOST_KINDS = 12
_SAMPLE = 200_000
_NO_CALL = re.compile(
    r"(\w*_?error|failed|failure|timed?[_-]?out|cancell?ed|aborted|rate[_-]?limit(ed)?|throttled"
    r"|cached?|cache[_-]?hit)"
)
_MARKING = {"cache", "cached", "error", "exception", "exit", "failed", "timeout"}
_FILLERS = {"is", "was", "has", "from", "hit", "status", "message", "msg", "type", "code", "x"}
_SUCCESS = {"ok", "success", "succeeded", "successful", "completed"}
_NEGATIVES = {"0", "false", "no", "n", "f", "miss", "ok", "success"}


def check_rows(rows: Rows, names: Column, sizes: Ints, options: CostFile) -> None:
    """`sizes` says how many of the kept rows each arm has."""
    for column in rows.unread:
        is_unit = bool({"currency", "unit", "units", "per"}.intersection(words(column.name)[-1:]))
        if not is_unit and column.key not in COUNTS:
            continue
        values = {text.casefold(): text for text in column.values(rows.keep) if text}.values()
        if len(values) > 1 and is_unit:
            raise InputError(
                f"column {column.name!r} holds {listing(values, 5)}, and nothing is converted. "
                f"Give all costs in one unit. {OR_UNUSED}"
            )
        if len(values) > 1 and sizes.max() > 1:
            rows.warnings.append(
                f"each row was read as one observation, whatever its {column.name!r}. If that "
                f"counts observations, give each a row of its own. {OR_UNUSED}"
            )
    if options.rename and not options.pairs:
        spelt = dict.fromkeys(names.texts(rows.keep))
        if len(spelt) == sizes.sum() > np.count_nonzero(sizes):  # a price list, and not a log
            arms = [options.rename.get(name, name) for name in spelt]
            rows.warnings.append(
                f"`rename` gives {max(arms, key=arms.count)!r} several rows, which are resampled. "
                "To use only one, leave the others out with `where`."
            )


def check_calls(rows: Rows, kept: Flags, arm: Codes, costs: Floats) -> None:
    """Refuse a log in which some column sets failed or cached calls apart, or warn if it may.

    `arm` and `costs` belong to the `kept` rows.
    """
    if not len(arm) or np.bincount(arm).max() < 2:
        return
    for column in (column for column in rows.unread if not column.role):
        values = column.values(kept)
        _refuse_subtotals(column, values, kept, arm, costs[:, 0])
        marks, are_sure = _marks_of_no_call(column, values)
        real = [text for text in values if text not in marks]
        choices = [real if len(real) < len(marks) else {"not": marks}]
        doubt = _advice(column, f"holds {listing(marks, 5)}", choices) if marks else None
        if doubt and are_sure:
            raise InputError(doubt)
        kinds = sorted(_kinds(column, values, kept), key=lambda kind: -kind[1].sum())
        is_task = _names_tasks(column)
        factors = [_OTHER_SCALE] if is_task else [_OTHER_SCALE, _DOUBTFUL_SCALE]
        for factor, (condition, own), cost in product(factors, kinds[1:], costs.T):
            if typical := _on_another_scale(cost, arm, own, kinds[0][1], factor):
                found = (
                    f"tells rows that cost about {plain(typical[0])} from rows of the same arms "
                    f"that cost about {plain(typical[1])}"
                )
                advice = _advice(column, found, [condition, kinds[0][0]])
                if factor == _OTHER_SCALE and not is_task:
                    raise InputError(advice)
                doubt = doubt or advice
        rows.warnings += [doubt] if doubt else []


def _refuse_subtotals(
    column: Column, values: list[str], kept: Flags, arm: Codes, cost: Floats
) -> None:
    for text in filter(may_be_subtotal, values):
        marked = column.among([text])[kept]
        totals, sums = (np.bincount(arm, cost * own) for own in (marked, ~marked))
        are_several = (np.bincount(arm, ~marked) > 1).any()  # one row's total changes no mean
        if are_several and totals.any() and np.allclose(totals, sums, rtol=0.01, atol=0):
            raise InputError(
                f"the rows with {text!r} in column {column.name!r} add up each arm's other rows. "
                f"Drop them with `where: { ({column.name: {'not': text}}) }`."
            )


def _names_tasks(column: Column) -> bool:
    """Whether the column names a prompt, a user or the like, which may explain any cost."""
    return bool(column.words & GROUPS) and not column.words & {"status", "state", *_MARKING}


def _advice(column: Column, found: str, conditions: list[Any]) -> str:
    choices = " or ".join(f"`where: { ({column.name: each}) }`" for each in conditions)
    return (
        f"column {column.name!r} {found}. Failed or cached calls would be averaged into the cost. "
        f"Keep the real calls with {choices}. If all rows count, set `unused: {column.name}`."
    )


def _marks_of_no_call(column: Column, values: list[str]) -> tuple[list[str], bool]:
    """The values that say that a call failed or was cached, and whether they say so plainly."""
    spelt = {text: spelling(text) for text in values}
    is_status = column.words & {"status", "code", "http"}
    are_codes = all(re.fullmatch(r"([1-5]\d\d[a-z]*)?", word) for word in spelt.values())
    if are_codes and {"200", "200ok"} & {*spelt.values()}:
        return [text for text, word in spelt.items() if is_status and word >= "400"], True
    if column.words & _MARKING and column.words <= _MARKING | _FILLERS:
        marks = [t for t, word in spelt.items() if not is_missing(t) and word not in _NEGATIVES]
    elif _names_tasks(column) or len(values) > _MOST_KINDS:
        marks = []
    else:
        is_grade = "passed" in spelt.values()
        marks = [text for text, word in spelt.items() if _NO_CALL.fullmatch(word) and not is_grade]
        if not marks:  # whatever stands beside a success may be a failure
            good = _SUCCESS | ({"1", "true", "yes"} if column.words & _SUCCESS else set())
            others = [text for text, word in spelt.items() if word not in good]
            return others if len(others) < len(values) else [], False
    is_amount = any(rough_number(text) > 1 for text in marks) and "code" not in column.words
    return marks if len(marks) < len(values) and not is_amount else [], True


def _kinds(column: Column, values: list[str], kept: Flags) -> list[tuple[Any, Flags]]:
    """Split the rows by the column's values. Each part comes with its `where` condition."""
    sizes = [number for text in values if (number := rough_number(text)) > 0]
    # A column of sizes, such as tokens, explains a cost. Of such a one, or of messages, only the
    # difference between something and nothing is of interest.
    is_size = bool(sizes) and max(sizes) > 5 * min(sizes)
    if len(values) <= min(_MOST_KINDS, max(2, 2 * kept.sum() / 3)) and not is_size:
        return [(text, column.among([text])[kept]) for text in values]
    nothing = [text for text in values if is_missing(text) or rough_number(text) == 0]
    if not nothing or column.labels[:3] == ["0", "1", "2"]:  # row numbers
        return []
    blank = column.among(nothing)[kept]
    return [(nothing, blank), ({"not": nothing}, ~blank)]


def _on_another_scale(
    cost: Floats, arm: Codes, own: Flags, usual: Flags, factor: float
) -> tuple[float, float] | None:
    """The medians of both kinds, if most `own` rows are `factor` from their arm's `usual`."""
    at = np.flatnonzero(usual)[:_SAMPLE]
    at = at[np.lexsort((cost[at], arm[at]))]
    sizes = np.bincount(arm[at], minlength=arm.max() + 1)
    medians = np.full(len(sizes), np.nan)
    medians[sizes > 0] = cost[at[(sizes.cumsum() - (sizes + 1) // 2)[sizes > 0]]]
    others = np.flatnonzero(own & (sizes > 0)[arm])[:_SAMPLE]

    def share_far(some: Ints) -> float:
        low, high = np.sort([cost[some], medians[arm[some]]], axis=0)
        return float(np.mean((high >= factor * low) & (high > 0)))

    fewest = 1 if factor == _OTHER_SCALE else 2  # one slow call proves little
    if len(others) < fewest or share_far(others) < 0.75 or share_far(at) > 0.1:
        return None
    return float(np.median(cost[others])), float(np.median(medians[arm[others]]))
