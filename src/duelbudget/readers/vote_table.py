"""A table of votes, with the two arms of each row. One of the two cells may list several rivals."""

import json
import re
from collections.abc import Iterable
from itertools import chain

import numpy as np

from duelbudget.readers import vocabulary as usual
from duelbudget.readers.arms import idle_renames, positions, too_many_arms
from duelbudget.readers.layout import find_layout
from duelbudget.readers.options import PreferenceFile
from duelbudget.readers.rows import Rows
from duelbudget.readers.tabular.cells import as_text, is_nested, tidy
from duelbudget.readers.tabular.column import Column, first_alike
from duelbudget.readers.tabular.numbers import is_number
from duelbudget.readers.tabular.table import Table
from duelbudget.support import limits
from duelbudget.support.arrays import Ints
from duelbudget.support.errors import InputError, listing

_QUOTED = r"'[^']*'|\"[^\"]*\""
# As Python and NumPy print a list of names.
_PRINTED_LIST = re.compile(rf"[\[(](?:(?:{_QUOTED})[,\s]*)*[\])]")


class VoteTable(Rows):
    """`a` and `b` give each row's two arms by their numbers in `known`.

    `lists` has the members of those numbers that stand for a list of rivals. `sides` are the words
    for the two sides, such as home and away, if the header has any.
    """

    options: PreferenceFile

    def __init__(self, table: Table, options: PreferenceFile) -> None:
        self.layout = layout = find_layout(table, options)
        self.sides: tuple[str, ...] = usual.sides_of(layout.a.name, layout.b.name) or ()
        roles = {
            "group": options.group,
            "date": options.date,
            "swapped_where": options.swapped_where,
        }
        super().__init__(table, options, layout.columns, [layout.a, layout.b], **roles)
        if not self.keep.any():
            raise InputError("there are no votes below the header. Export the data again.")
        self._number_arms()
        self._drop_non_votes()

    def _number_arms(self) -> None:
        options, columns = self.options, [self.layout.a, self.layout.b]
        rename = options.rename or {}
        if not (options.arms or options.where or rename or options.connected or options.separator):
            names = {name for c in columns for name in c.labels if not name.startswith("[")}
            if len(names) > limits.ARMS + 2:  # a repeated header or a "Total" is no arm
                raise too_many_arms()
        known: dict[str, int] = {}
        self.known, (self.a, self.b) = known, (column.encode(known, rename) for column in columns)
        listing_column, members = _find_lists(self)
        self.lists = {
            known[text]: [known.setdefault(rename.get(name, name), len(known)) for name in names]
            for text, names in members.items()
            if text not in rename
        }
        self.warnings += idle_renames(
            chain(*map(Column.texts, columns), *members.values()), options
        )
        for column, codes in zip(columns, (self.a, self.b), strict=True):
            if column is listing_column:
                empty = [code for code, rivals in self.lists.items() if not rivals]
                self.drop(np.isin(codes, [-1, *empty]), "with no rival")
            column.refuse(self.keep & (codes < 0), "Name both arms of the vote, or delete the row.")
            self.refuse_non_names(column, "an arm", np.isin(codes, list(self.lists)))

    def _drop_non_votes(self) -> None:
        """Drop the rows that are no vote between two of the study's arms."""
        _check_header(self)
        if self.layout.control:
            controls = usual.read_flags(self.layout.control, self.keep)
            self.drop(controls, "of control answers (repeat questions)")
        self.drop(self.a == self.b, "where an arm meets itself")
        if self.options.arms:
            chosen = [*positions(list(self.known), self.options.arms), *self.lists]
            are_chosen = np.isin(self.a, chosen) & np.isin(self.b, chosen)
            self.drop(~are_chosen, "about arms that `arms` leaves out")
        # Survey tools write their questions under the header, and then each column's ID as JSON.
        for at in np.flatnonzero(self.keep[:2]).tolist():
            if self.layout.a.text(at).lstrip().startswith('{"'):
                raise InputError(
                    f"row {self.table.first_row + at} is part of a survey's header, and no answer. "
                    f"Set `skip_rows: {self.table.skip_rows + at + 1}`."
                )

    @property
    def sample(self) -> Ints:
        """The first kept rows, which are enough to show what kind of table this is."""
        return np.flatnonzero(self.keep)[:50_000]

    def texts(self, columns: Iterable[Column]) -> set[str]:
        return {text for column in columns for text in column.texts(self.keep)}

    def has_repeats(self, columns: Iterable[Column]) -> bool:
        """Whether two rows agree in their arms and in these columns."""
        some = self.sample
        first = first_alike(self.a[some], self.b[some], *(c.codes[some] for c in columns))
        return bool((first != np.arange(len(some))).any())

    def is_table_of_counts(self) -> bool:
        """Whether no vote has two rows, although most pairs have rows for several results."""
        pairs = [self.a[self.sample], self.b[self.sample]]
        first = first_alike(*(np.sort(pairs, axis=0) if self.layout.a_won else pairs))
        have_several = np.bincount(first)[first] > 1
        return have_several.mean() >= 0.5 and not self.has_repeats(self.layout.results)


def _check_header(rows: VoteTable) -> None:
    """Refuse a header that is itself a vote, and drop the header's repeats in joined files."""
    table, (a, b, *others) = rows.table, rows.layout.columns
    if rows.known.keys().isdisjoint([a.name, b.name]) or not {a, b} <= {*table.stored}:
        return
    deciding = {column.name for column in others}
    could_be_vote = rows.layout.a_won or any(map(is_number, deciding))
    # A, B, 1 and 2 are as likely to be arms as to be sides.
    are_sides = rows.sides and not (could_be_vote and max(len(a.key), len(b.key)) == 1)
    if are_sides or (a.key, b.key) in usual.RANKED + usual.RARER_RANKED:
        arms = rows.a == rows.known.get(a.name, -2), rows.b == rows.known.get(b.name, -2)
        same = [column.among({column.name}) for column in others]
        rows.drop(np.all([*arms, *same], 0), "where the header is repeated")
    elif could_be_vote or deciding & {*rows.texts(others), *rows.known}:
        raise InputError(
            f"row {table.header_row} holds {listing(table.header)}, which looks like a vote and "
            "would be lost as the header. Add a header above it, and name its columns instead."
        )


def _find_lists(rows: VoteTable) -> tuple[Column | None, dict[str, list[str]]]:
    """The arm column that holds lists, if one does, and the names in each of its lists.

    A name such as "[64, 64]" or "salt, pepper" may be an arm's own. It is taken for one if the
    other column has such names too, or if its parts are nobody's names.
    """
    a, b, separator = rows.layout.a, rows.layout.b, rows.options.separator
    texts = {column: rows.texts([column]) for column in (a, b)}
    # A winner is one arm. Otherwise the list may stand on either side.
    for own, other in [(b, a)] if rows.layout.a_won else [(b, a), (a, b)]:
        if any(_items(text, separator) for text in texts[other]):
            continue
        lists = {t: items for t in texts[own] if (items := _items(t, separator)) is not None}
        names_arms = any(texts[other].intersection(items) for items in lists.values())
        if lists and (separator or names_arms or own.map(is_nested, bool).any()):
            return own, lists
        if separator is None and not rows.options.arms:
            _refuse_joined_names(own, texts[own], texts[other])
    if separator and any(separator in text for text in texts[a]):
        raise InputError("the first arm of a row holds the `separator`. Only its rivals may.")
    return None, {}


def _items(text: str, separator: str | None) -> list[str] | None:
    if _PRINTED_LIST.fullmatch(text) or re.fullmatch(r"\[.*\]", text, re.DOTALL):
        try:
            items = json.loads(text)
        except (ValueError, RecursionError):
            items = [item[1:-1] for item in re.findall(_QUOTED, text)] or None
        if items is None or not all(isinstance(item, str | int | float) for item in items):
            return None
    elif separator and separator in text:
        items = text.split(separator)
    else:
        return None
    return [name for name in dict.fromkeys(tidy(as_text(item)) for item in items) if name]


def _refuse_joined_names(column: Column, texts: set[str], others: set[str]) -> None:
    names = texts | others
    for mark in ";|,":
        if any(mark in text for text in others):
            continue
        for text in sorted(text for text in texts if mark in text):
            if len(items := _items(text, mark) or ()) > 1 and len(names.intersection(items)) > 1:
                raise InputError(
                    f"column {column.name!r} holds {text[:80]!r}, which may list several arms. If "
                    f'so, set `separator: "{mark}"`. If it is one name, set `separator: ""`.'
                )
