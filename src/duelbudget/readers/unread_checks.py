"""The columns of a vote file that no rule reads, but that could change the answer.

One that contradicts the reading is refused, and one that might gets a warning. The study settles
either by giving the column a role, by filtering on it with `where`, or by listing it in `unused`.
"""

import re
from collections.abc import Iterator
from itertools import product

import numpy as np

from duelbudget.readers import vocabulary as usual
from duelbudget.readers.rows import OR_UNUSED
from duelbudget.readers.tabular.cells import FORMULA_ADVICE, UNSAVED_FORMULA, is_missing, key, words
from duelbudget.readers.tabular.column import Column, first_alike, names_of
from duelbudget.readers.tabular.numbers import is_number, rough_numbers
from duelbudget.readers.vocabulary import is_flag, is_level, is_tie, is_void, spelling
from duelbudget.readers.vote_table import VoteTable
from duelbudget.support.errors import InputError, listing

_RANKS = (("winner", "loser"), ("winning", "losing"), ("w", "l"))
_SIDES = {side for sides in (*usual.SIDES, *_RANKS) for side in sides} | {"opponent"}
_WIN_COUNTS = {first for first, _ in usual.WINS}
_PROMPTING = usual.COUNTING | usual.DECIDING | usual.APPROVING | usual.SCORING | usual.MARGINS

# Whole cells, as `spelling` gives them.
_TIE = re.compile(r"(match|game)?(tie|tied|draw|drawn|stalemate)(\(.*\))?|=|½(-½)?|1/2-1/2")
_VOID = re.compile(
    r"(match|game)?(abandoned|void(ed)?|cancell?ed|postponed|annulled|aborted|unplayed|not_?played"
    r"|no_?(contest|result))(\(.*\))?"
)
_REJECTIONS = {
    *("rejected", "spam", "bot", "duplicate", "deleted", "flagged", "fail", "failed", "fraud"),
    *("bad", "invalid", "excluded", "skipped", "error", "walkover", "w/o", "forfeit", "practice"),
    *("preview", "surveypreview"),
}
_ASSERTING = {"is", "has", "count", "exclude", *usual.APPROVING, *_REJECTIONS}

_SWAPPED = re.compile("swap|flip|revers|invert|switch|mirror|backward", re.IGNORECASE)
_ORDER_WORDS = {"order", "ordering", "position", "first", "shown", "presentation", "permutation"}
_SIDE_WORDS = {side for sides in usual.SIDES[:5] for side in sides} | {"l", "r"}

_SHORT = 40  # longer text is prose
_MOST_KINDS = 48  # among a column's first rows
_MOST_BESIDE_A_TALLY = 3  # a table with more unread columns is a log of single votes


def check_unread(rows: VoteTable) -> None:
    layout, flags = rows.layout, []
    columns = [column for column in rows.unread if _may_matter(column)]
    arms = rows.texts([layout.a, layout.b]) if columns and layout.a_won else set()
    for column in columns:
        other = _Unread(column, rows)
        # A column may repeat an arm of each row, as `left` does beside `winner`.
        if layout.a_won and (not arms.issuperset(other.values) or all(map(is_number, arms))):
            other.refuse_ties_and_voids()
        if column.role:
            continue
        if other.is_flag():
            flags.append(column)
        elif warning := next(other.warnings(), None):
            rows.warnings.append(f"{warning} {OR_UNUSED}")
    if flags:
        rows.warnings.append(
            f"rows were read whatever their flag in {names_of(flags, 8)}. If a flag says which "
            "votes count, keep those with `where`. If not, list its column under `unused`."
        )
    if layout.a_won:
        rows.warnings += _level_scores(rows, columns)


def _may_matter(column: Column) -> bool:
    """False for prose, and for a column that by its name only describes a vote."""
    named = [word for word in words(column.name) if word not in _SIDES]
    cells = column.sample
    is_asserted = not _ASSERTING.isdisjoint(named[:1]) or usual.marks_ties(cells)
    is_numbering = len(named) > 1 and named[-1] == "num"
    if not column.name or ((usual.DESCRIBING & {*named[-1:]} or is_numbering) and not is_asserted):
        return False
    is_short = len(set(cells)) <= _MOST_KINDS and sum(map(len, cells)) <= _SHORT * len(cells)
    return is_short or bool(column.words & _PROMPTING)


class _Unread:
    """The checks of one column, made on its distinct texts in the kept rows."""

    def __init__(self, column: Column, rows: VoteTable) -> None:
        self.column, self.rows, self.layout = column, rows, rows.layout
        self.words, self.values = column.words, column.values(rows.keep)
        self.given = [text for text in self.values if not is_missing(text) and len(text) <= _SHORT]

    def is_flag(self) -> bool:
        repeats_outcome = "winner" in self.words and not self.layout.a_won
        is_ticked = {text.casefold() for text in self.values} in ({"", "x"}, {"", "✓"})
        is_ticked |= len(self.values) == 2 and self.column.key in usual.APPROVING
        if not self.given or not (is_ticked or all(map(is_flag, self.given))) or repeats_outcome:
            return False
        if self.words & usual.COUNTING or (self.layout.wins and is_tie(self.column.name)):
            return False
        spelt = set(map(spelling, self.values))
        excluding = _REJECTIONS if spelt & usual.TRUE else usual.APPROVING
        return len(spelt) > 1 or bool(self.words & excluding)

    def refuse_ties_and_voids(self) -> None:
        """Beside a winner and a loser, these say that the row is no win."""
        name, decides = self.column.name, bool(self.words & usual.DECIDING)
        spelt = {text: spelling(text) for text in self.given}
        ties = {text for text, word in spelt.items() if _TIE.fullmatch(word)}
        voids = {text for text, word in spelt.items() if _VOID.fullmatch(word)}
        is_graded = any(is_number(text) and not (is_level(text) or is_flag(text)) for text in spelt)
        says_win = not usual.WON.isdisjoint(spelt.values())
        if not is_graded and (decides or says_win) and not self.words & usual.GRADING:
            ties |= {text for text in spelt if is_level(text) or is_tie(text)}
            ties |= {text for text, word in spelt.items() if word == "d" and says_win}
        if decides:
            voids |= set(filter(is_void, spelt))
        for found, fix in (
            (ties, f"If it marks a tie, set `outcome: {name}`"),
            (voids, self._how_to_drop(sorted(voids))),
        ):
            if found:
                advice = f"That row would count as a win. {fix}. {OR_UNUSED}"
                self.column.refuse(self.rows.keep & self.column.among(found), advice)

    def warnings(self) -> Iterator[str]:
        name, layout = self.column.name, self.layout
        if self.column.has_mark(UNSAVED_FORMULA):
            yield f"column {name!r} holds formulas with no saved value. {FORMULA_ADVICE}"
        is_telling = self.words & (usual.DECIDING | usual.REMARKING)
        odd = [
            text
            for text in self.values
            if spelling(text) in _REJECTIONS
            or _VOID.fullmatch(spelling(text))
            or (is_telling and is_void(text))
            or (self.words & {"status", "result"} and text and is_missing(text))
        ]
        if odd and (len(self.values) > 1 or is_telling):
            yield (
                f"column {name!r} holds {listing(odd, 5)}, and those rows were read as votes. "
                f"{self._how_to_drop(odd)}."
            )
        if self.given and all(map(is_number, self.given)):
            yield from self._about_numbers()
        if layout.outcomes and not layout.a_won:
            first = layout.outcomes[0]
            is_twin = re.sub(r"\d+", "", name) == re.sub(r"\d+", "", first.name)
            verdicts = {*first.texts(self.rows.keep)} if self.words & usual.OUTCOMES else None
            if (is_twin and self.given) or (
                verdicts and any(text in verdicts or is_tie(text) for text in self.given)
            ):
                yield f"column {name!r} may hold more verdicts. To count them, add it to `outcome`."

    def _about_numbers(self) -> Iterator[str]:
        name, layout, spelt = self.column.name, self.layout, set(map(spelling, self.given))
        if layout.a_won and self.words & usual.MARGINS and "0" in spelt and not layout.ties:
            yield (
                f"rows with 0 in column {name!r} were read as wins. If they are ties, add a "
                "column `tie` that holds 1 there."
            )
        # pandas' value_counts and size write these names.
        stands_for_votes = self.column.key in (*usual.SHARES, "size", "0")
        is_alone = self.rows.table.width == len(layout.columns) + 1
        if stands_for_votes and is_alone and len(spelt) > 1 and self._lacks_count():
            raise InputError(
                f"each vote has only one row. If column {name!r} says how many votes a row stands "
                f"for, or what share of them, set `count: {name}`. {OR_UNUSED}"
            )
        counts = bool(self.words & usual.COUNTING)
        if layout.outcomes and self.column.key in _WIN_COUNTS and not all(map(is_flag, spelt)):
            yield (
                f"each row was read by its outcome. If column {name!r} counts wins, name it and "
                "its partner with `wins_a` and `wins_b`."
            )
        of_result = "count" in self.words and self.words <= {"count", *usual.DECIDING}
        if (
            spelt == {"0"}
            or (self.words & (_SIDES | usual.DECIDING | usual.MARGINS) and not of_result)
            or (self.words & usual.DESCRIBING and not counts)
        ):
            return
        if layout.a_won and self.words & {"losses", "ties", "draws"}:
            yield (
                f"column {name!r} is not read. If rows count wins, losses and ties, name the "
                "columns with `arm_a`, `arm_b`, `wins_a`, `wins_b` and `ties`."
            )
        if spelt == {"1"} or not (counts or ((len(spelt) > 1 or layout.wins) and self._is_tally())):
            return
        if (layout.scores or layout.wins) and self._is_sum_of_results():
            return
        if layout.wins:
            yield (
                f"column {name!r} is not read, and is not the sum of the wins and ties. If it "
                "counts ties, add it to `ties`. If it counts all votes and the rest are ties, "
                "give those a column."
            )
        elif layout.count is None:
            advice = (
                f"If column {name!r} says how many votes a row stands for, set `count: {name}`."
            )
            if counts and self._is_tally() and self.rows.is_table_of_counts():
                raise InputError(f"each vote has only one row. {advice} {OR_UNUSED}")
            yield f"each row was read as one vote. {advice}"
        elif counts:
            yield (
                f"the counts were taken from {layout.count.name!r}, and not "
                f"from column {name!r}. If it is the row's total, name it with `count`, and the "
                "other columns with `arm_a`, `arm_b` and `wins_a`."
            )

    def _lacks_count(self) -> bool:
        layout = self.layout
        is_counted = layout.count or layout.sample_weight or layout.wins or layout.scores
        return not is_counted and self.rows.is_table_of_counts()

    def _is_sum_of_results(self) -> bool:
        parts = [rough_numbers(column, self.rows.keep) for column in self.layout.results]
        gap = np.nansum(parts, axis=0) - rough_numbers(self.column, self.rows.keep)
        return not (np.abs(gap) > 1e-9).any()

    def _is_tally(self) -> bool:
        """Whole numbers that do not number the rows, in a table that gives each vote one row."""
        is_wide = self.rows.table.width - len(self.layout.columns) > _MOST_BESIDE_A_TALLY
        if is_wide or self.rows.has_repeats(self.layout.results):
            return False
        values = rough_numbers(self.column, self.rows.keep)[:4000]
        runs_on = len(values) > 2 and (np.diff(values) == 1).all()
        return bool(((values >= 0) & (values % 1 == 0)).all() and not runs_on)

    def _how_to_drop(self, values: list[str]) -> str:
        return f"To drop such rows, set `where: {{{self.column.name!r}: {{not: {values[:8]}}}}}`"


def _level_scores(rows: VoteTable, others: list[Column]) -> Iterator[str]:
    """The winner's and the loser's scores, such as `winner_goals` or `PtsL`, may show ties."""
    columns = {frozenset(column.words): column for column in others}
    for (named, first), (won, lost) in product(columns.items(), _RANKS):
        second = columns.get(named - {won} | {lost})
        if {won} < named and named - {won} <= usual.SCORING and second is not None:
            same = rough_numbers(first, rows.keep) == rough_numbers(second, rows.keep)
            if same.any():
                yield (
                    f"{first.name!r} equals {second.name!r} in {same.sum():,} of the rows, which "
                    "were read as wins. If they are ties, name the columns with `arm_a`, `arm_b`, "
                    "`score_a` and `score_b`. If not, list them under `unused`."
                )


def has_unread_order(rows: VoteTable) -> bool:
    """Whether a column says that some rows were shown the other way round.

    That is refused, unless the outcomes name their winners and so mean the same in either order.
    """
    if rows.layout.a_won:
        return False
    for column in rows.unread:
        if len(column.labels) > 4 or column.role:
            continue
        values = column.values(rows.keep)
        if not _is_order(column, values, rows.known) or _is_applied(column, rows):
            continue
        named = {text for text in rows.texts(rows.layout.outcomes) if text and not is_tie(text)}
        if named and all(text in rows.known and key(text) not in _SIDE_WORDS for text in named):
            return True
        second = rows.layout.b.text(int(rows.keep.argmax())).strip()
        value = max(values, key=lambda v: (v.startswith(second), bool(_SWAPPED.search(v)), key(v)))
        raise InputError(
            f"column {column.name!r} holds {listing(values)}, so some pairs may have been shown "
            "the other way round. If each result speaks of the order shown, name those rows, as "
            f"in `swapped_where: {{{column.name!r}: {value!r}}}`. If it speaks of the columns as "
            f"they stand, set `unused: {column.name}`."
        )
    return False


def _is_order(column: Column, values: list[str], arms: dict[str, int]) -> bool:
    if len(values) > 2:
        values = list({text.casefold(): text for text in values if text}.values())
    if len(values) != 2:
        return [text.casefold() for text in values] == ["ba"]
    are_flags = all(map(is_flag, values))
    if any(map(_SWAPPED.search, [column.name] if are_flags else values)):
        return True
    first, second = (
        list(key(text)) if len(key(text)) == 2 else re.findall(r"[^\W_]+", text.casefold())
        for text in values
    )
    if column.words & _ORDER_WORDS or all("first" in each[1:] for each in (first, second)):
        are_sides = all(_SIDE_WORDS.intersection(each) for each in (first, second))
        is_flagged = are_flags and bool(column.words & {"order", *_SIDE_WORDS})
        return are_sides or is_flagged or first == second[::-1] or all(v in arms for v in values)
    is_result = any(re.search(r"[<>]|\d[-–:]\d", text) for text in values)
    return first == second[::-1] and len(_SIDE_WORDS.intersection(first)) == 2 and not is_result


def _is_applied(column: Column, rows: VoteTable) -> bool:
    """Whether the arms already change places with the column's value."""
    a, b, order = (each[rows.sample] for each in (rows.a, rows.b, column.codes))
    first = first_alike(np.minimum(a, b), np.maximum(a, b))
    moved, reordered = a != a[first], order != order[first]
    return bool(moved.any() and np.array_equal(moved, reordered))
