"""Rows that would count one vote, or one observed cost, several times.

Equal rows alone prove nothing, as two voters may well agree. A copy shows in a column that tells
records apart, such as an id or a time: rows that share its value always hold the same record.
"""

import re
from typing import Literal, NamedTuple

import numpy as np

from duelbudget.readers import vocabulary as usual
from duelbudget.readers.rows import Rows
from duelbudget.readers.tabular.column import Column, first_alike
from duelbudget.readers.tabular.numbers import is_number, rough_numbers
from duelbudget.readers.verdicts import Verdicts
from duelbudget.readers.vote_table import VoteTable
from duelbudget.support.arrays import Flags, Floats, Ints
from duelbudget.support.errors import InputError, listing

_SAMPLE = 200_000
# With fewer values, or more rows to a value, a column names kinds of records and not records.
_FEWEST_IDS, _FEWEST_OTHER_VALUES, _MOST_COPIES = 4, 10, 10
# Separate records that should differ this often all agree with a chance under e⁻⁴, or 2%.
_EXPECTED_DIFFERENCES = 4
_CODE = re.compile(r"(?=\S*\d)(?=\S*[^\W\d_])\S+|\d{8,}")
_FIGURES = re.compile(r"[-+\d\s.,:–/()e%]+")
_TIME = re.compile(r".*\d:\d\d:\d\d.*|1\d{9}([.,]\d+)?|1\d{12}")
_DATE = re.compile(r"\d{1,4}[-/.]\w{1,3}[-/.]\d{1,4}\b.*|(19|20)\d\d[01]\d[0-3]\d")


class Records(NamedTuple):
    """For each row, a number for its arm or its pair of `arms`, and one for its result.

    Neither depends on the order of a pair, which `flipped` gives. Where the sides are places,
    such as home and away, a flipped row is a return match if any other cell differs.
    """

    noun: str
    subject: Ints
    result: Floats
    flipped: Flags
    arms: int
    has_return_matches: bool = False


def count_votes_once(rows: VoteTable, verdicts: Verdicts) -> bool:
    """Drop the copies that the study declares, and refuse others. Say if one had flipped sides."""
    options, records = rows.options, _vote_records(rows, verdicts)
    if options.record_id:
        return drop_copies(rows, records)
    if options.both_sides:
        if _mirror_evidence(rows, records) is None:
            raise InputError(
                "`both_sides` says that every game is listed from both sides, but some row has no "
                "counterpart. Name the column that tells games apart with `record_id` instead."
            )
        rows.drop(records.flipped, "listing a game from its other side")
        return True
    are_separate = [] in (options.record_id, options.group) or options.both_sides is False
    # Copies that a `group` holds together already count for little more than one vote.
    groups = (_Repeats([c], rows, records) for c in rows.others if c.role == "group")
    if not (are_separate or any(g.is_key and len(g.agree) and g.agree.all() for g in groups)):
        refuse_copies(rows, records)
        _refuse_mirrored(rows, records)
    return False


def _vote_records(rows: VoteTable, verdicts: Verdicts) -> Records:
    a, b, arms, flipped = rows.a, rows.b, len(rows.known), rows.a > rows.b
    # The exponential and the roots keep different results from summing to the same number.
    result, is_reversed = np.zeros(len(a)), verdicts.first > verdicts.second
    np.add.at(result, verdicts.row, np.exp(np.abs(is_reversed - verdicts.share)) * verdicts.times)
    if rows.layout.scores:
        spelt: dict[str, int] = {}
        x, y = (column.encode(spelt) for column in rows.layout.scores)
        result += np.where(flipped, x * 2**0.5 + y * 3**0.5, y * 2**0.5 + x * 3**0.5)
    pair = np.minimum(a, b).astype(np.int64) * arms + np.maximum(a, b)
    are_places = "home" in rows.sides or "white" in rows.sides
    flipped &= not rows.layout.a_won
    return Records("vote", pair, result.round(6, out=result), flipped, arms, are_places)


def drop_copies(rows: Rows, records: Records) -> bool:
    """Keep one row for each `record_id`, arms and result. Say if a copy had flipped sides."""
    codes = [column.codes for column in rows.table.named(rows.options.record_id, "record_id")]
    own, has_id = np.arange(len(rows.keep)), rows.keep & np.any([c >= 0 for c in codes], axis=0)
    first = first_alike(has_id, *codes, records.subject, records.result)
    is_copy = has_id & (first != own)
    differing = has_id & ~is_copy & (first_alike(has_id, *codes, records.subject) != own)
    rows.warn(
        differing, "{} with an earlier row's `record_id` and arms, but another result, counted too"
    )
    rows.drop(is_copy, "with an earlier row's `record_id`")
    return bool((records.flipped != records.flipped[first])[is_copy].any())


def refuse_copies(rows: Rows, records: Records) -> None:
    """Refuse rows that are surely copies, and warn of those that may be."""
    repeats = [_Repeats([c], rows, records) for c in rows.others if len(c.labels) >= _FEWEST_IDS]
    found = [each for each in repeats if each.are_copies()]
    # A voter and a day may tell votes apart together. A column that restates the result does not.
    parts = [
        each.columns[0]
        for each in repeats
        if each.kind != "figures" and (each.names_a_group or not each.agree.all())
    ]
    if not found and len(parts) > 1 and (joint := _Repeats(parts, rows, records)).are_copies():
        found = [joint]
    if not (shown := found or [each for each in repeats if each.may_be_copies()]):
        return
    best, names, what = shown[0], [c.name for each in shown for c in each.columns], records.noun
    original, copy = (
        rows.table.first_row + at[best.agree][0] for at in (best.originals, best.copies)
    )
    cause = "is listed from both sides" if best.flipped.any() else "a join or an export repeats"
    message = (
        f"rows {original} and {copy} hold the same {what} and agree in {listing(names, 4)}. A "
        f"{what} that {cause} would count twice. To count each once, set `record_id: "
        f"{[column.name for column in best.columns]}`. If every row is a {what} of its own, set "
        "`record_id: []`."
    )
    if found:
        raise InputError(message)
    rows.warnings.append(message)


def _kind_of(column: Column) -> Literal["time", "date", "id", "figures", "text"]:
    """An id is a code such as v17, or whole numbers that rise, leave no gap or are called one."""
    labels = column.labels
    if all(map(_TIME.fullmatch, labels)):
        return "time"
    if all(map(_DATE.fullmatch, labels)):
        return "date"
    if all(map(str.isdecimal, labels)):
        numbers = np.array(labels, float)
        has_no_gap = np.ptp(numbers) + 1 == len(numbers) > 2 * _FEWEST_OTHER_VALUES
        is_named = column.words & {"id", "nr", "no"}
        if (np.diff(numbers) > 0).all() or has_no_gap or is_named or numbers.min() >= 1e7:
            return "id"
    elif all(map(_CODE.fullmatch, labels)) and not is_number(labels[0]):
        return "id"
    are_figures = all(map(_FIGURES.fullmatch, labels)) and not column.words & usual.GROUPS
    return "figures" if are_figures else "text"


class _Repeats:
    """The evidence that some `columns` tell records apart, so that rows equal in them are copies.

    `copies` are the kept rows with the arms and the cells of earlier `originals`. `differences`
    counts those with another result, and `expected` is that count if all were separate records.
    `is_key` says that each of the column's values occurs with one arm or pair only.
    """

    def __init__(self, columns: list[Column], rows: Rows, records: Records) -> None:
        self.columns, self.rows, self.records = columns, rows, records
        column, codes = columns[0], max((column.codes for column in columns), key=np.max)
        is_named = column.words & usual.GROUPS or column.role in ("group", "context")
        self.kind, self.names_a_group = _kind_of(column), len(columns) == 1 and bool(is_named)
        sizes = np.bincount(codes[rows.keep & (codes >= 0)], minlength=int(codes.max()) + 1)
        self.values = int(np.count_nonzero(sizes))
        # Of a large file, all the rows of its first repeated values are enough.
        chosen = (sizes > 1) & (np.cumsum(sizes * (sizes > 1)) - sizes < _SAMPLE)
        at = np.flatnonzero(np.append(chosen, False)[codes] & rows.keep)[: 2 * _SAMPLE]
        first = at[first_alike(*(column.codes[at] for column in columns), records.subject[at])]
        copies, originals = self.copies, self.originals = at[first != at], first[first != at]
        self.subjects_per_value = (len(at) - len(copies)) / max(1, chosen.sum())
        self.is_key = len(columns) == 1 and self.subjects_per_value == 1
        self.agree: Flags = records.result[copies] == records.result[originals]
        self.flipped: Flags = records.flipped[copies] != records.flipped[originals]

        self.identical, self.voters_differ = np.ones(len(copies), bool), False
        self.differences, self.expected, self.kinds = 0, 0.0, 0
        if not len(copies):
            return
        for other in rows.others:
            same = other.codes[copies] == other.codes[originals]
            if other.words & usual.VOTERS or other.role in ("group", "context"):
                self.voters_differ |= bool(same.mean() < 0.5)
            self.identical &= same
        is_return = self.flipped & ~self.identical & records.has_return_matches
        self.differences = int(np.count_nonzero(~self.agree | is_return))
        if len(copies) > 20 * self.differences:  # or else no test below could pass
            self._compare_with_chance()

    def _compare_with_chance(self) -> None:
        others = np.setdiff1d(np.flatnonzero(self.rows.keep)[:_SAMPLE], self.copies)
        sample = np.union1d(others, self.originals)
        subject, result = self.records.subject[sample], self.records.result[sample]
        same_subject, same_record = first_alike(subject), first_alike(subject, result)
        seen, alike = (np.bincount(first)[first] for first in (same_subject, same_record))
        # One or two records do not show how often a pair's results differ.
        agreeing = np.where(seen > 2, alike / seen, 0.5)[np.searchsorted(sample, self.originals)]
        self.expected, self.kinds = float((1 - agreeing).sum()), len(np.unique(same_record))

    def are_copies(self) -> bool:
        copies, named = len(self.copies), self.columns[0].words
        if not copies or self.voters_differ or self.values < _FEWEST_IDS:
            return False
        if self.names_a_group:  # such as a season's week, in a list of each team's games
            return bool(self.flipped.all()) and not self.differences and self._acts_as_id()
        if self.kind != "text" and self._acts_as_id():
            return True
        # Figures, such as times taken and scores, repeat by chance and may well decide the result.
        if self.kind == "figures" or copies > _MOST_COPIES * len(np.unique(self.originals)):
            return False
        # With so few values, a column may just describe an arm or a result.
        is_record = named & usual.RECORD_WORDS or named == {"id"} or self.kind in ("time", "date")
        if self.values <= min(self.kinds, self.records.arms + 1) and not is_record:
            return False
        beyond_chance = self.expected >= max(_EXPECTED_DIFFERENCES, 20 * self.differences)
        if self.is_key and not self.differences:
            if self.kind == "id":
                return bool(beyond_chance or self.identical.all() or named & usual.RECORD_WORDS)
            # In a busy log, the odd two votes fall in one second.
            if self.kind == "time" and copies >= max(2, self.rows.keep.sum() / 50):
                return True
        # A cost may be the same every time that an arm is given some task.
        may_vary = self.is_key or self.records.noun == "vote"
        is_alike = (self.identical | self.flipped).mean() > 0.95
        return bool(beyond_chance and is_alike and may_vary and self.values >= _FEWEST_OTHER_VALUES)

    def may_be_copies(self) -> bool:
        is_id = self.kind == "id" and self.is_key and self.values > self.records.arms + 1
        are_unanimous = is_id and len(self.copies) > 2 and not self.differences
        return not self.voters_differ and (are_unanimous or self._acts_as_id())

    def _acts_as_id(self) -> bool:
        """Whether votes that share a value agree far beyond chance, though it restates no result.

        A restatement has about as many values as there are results, or sorting by it sorts them.
        """
        if (
            self.records.noun != "vote"
            or self.subjects_per_value > 1.05
            or self.expected < 2 * _EXPECTED_DIFFERENCES + 50 * self.differences
            or self.values <= max(_FEWEST_OTHER_VALUES, 2 * self.kinds)
        ):
            return False
        order = np.argsort(rough_numbers(self.columns[0])[self.originals], kind="stable")
        return bool(np.count_nonzero(np.diff(self.records.result[self.originals[order]])) >= 5)


def _refuse_mirrored(rows: VoteTable, records: Records) -> None:
    """Refuse games listed from both sides. Names such as `opponent` lower the evidence needed."""
    if records.has_return_matches or (evidence := _mirror_evidence(rows, records)) is None:
        return
    needed = 6 if rows.sides else 3
    if rows.layout.wins:
        are_totals = records.result[rows.keep].max() > 2 * np.e  # more than two votes in a row
        needed = 0 if are_totals else needed
    elif "opponent" in rows.sides:
        is_numbered = any(other.codes.max() + 1 >= rows.keep.sum() for other in rows.others)
        needed = needed if is_numbered else 0
    if evidence >= needed:
        raise InputError(
            "each row has a mirror image, with the arms exchanged and the same result, so every "
            "game may be listed from both sides and count twice. If so, set `both_sides: true`. "
            "If every row is a vote of its own, set `both_sides: false`."
        )


def _mirror_evidence(rows: Rows, records: Records) -> int | None:
    """None unless the flipped rows hold exactly the records of the others.

    Otherwise the evidence in bits: separate votes would match so with a chance of about 2⁻ⁿ.
    """
    sides = rows.keep & records.flipped, rows.keep & ~records.flipped
    if sides[0].sum() != sides[1].sum():
        return None
    halves = [np.stack([records.result[side], records.subject[side]]) for side in sides]
    one, other = (half[:, np.lexsort(half)] for half in halves)
    if not np.array_equal(one, other):
        return None
    results, pairs = one
    first, second = (result[np.argsort(subject, kind="stable")] for result, subject in halves)
    matched = first if np.array_equal(first, second) else results
    changes = np.count_nonzero((np.diff(matched) != 0) & (np.diff(pairs) == 0))
    return int(changes) + max(0, len(np.unique(results)) - 3)
