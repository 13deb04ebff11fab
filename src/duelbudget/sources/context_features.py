"""A table that describes contexts, with one row for each."""

from collections.abc import Sequence
from itertools import compress
from typing import Any, Self
from unicodedata import normalize

import numpy as np
from pydantic import model_validator

from duelbudget.readers.options import FileOptions, Name, Names
from duelbudget.readers.rows import Rows, label_of, prepared, select_rows, sheets_of
from duelbudget.readers.tabular.column import Labelled
from duelbudget.readers.tabular.names import matching, named_column
from duelbudget.readers.tabular.table import about, find_table, only_sheet, widest_row
from duelbudget.sources.file_sources import table_source
from duelbudget.sources.source import Folders
from duelbudget.support import limits
from duelbudget.support.arrays import Floats, Ints
from duelbudget.support.errors import InputError, KeyedError, listing, unknown_key


class FeatureFile(FileOptions):
    """`columns` hold numbers. Each value of each of the `categories` becomes a 0-or-1 feature."""

    context: Name
    columns: Names = []  # noqa: RUF012  # pydantic copies a default
    categories: Names = []  # noqa: RUF012

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            raise ValueError("give the `file` that holds them, its `context` and its `columns`.")
        known = cls.model_fields.keys() - {"rename", "record_id"}
        for key in sorted(given.keys() - known):
            raise unknown_key(key, known)
        return given

    @model_validator(mode="after")
    def _names_features(self) -> Self:
        if not self.columns and not self.categories:
            raise KeyedError("columns", "name the columns of numbers here, or `categories`.")
        return self

    def named_columns(self) -> list[str]:
        return [*super().named_columns(), *self.columns, *self.categories]

    def read(self, folders: Folders, contexts: Sequence[str]) -> tuple[Floats, dict[str, Labelled]]:
        """The features of these contexts, and their values in each of the `categories`."""
        source, values = table_source(self, folders), {}
        with about(label_of(source, self)):
            sheets = sheets_of(source, self)
            found = find_table(sheets, lambda row: bool(matching(row, self.context)))
            table = prepared(found or widest_row(only_sheet(sheets)), self)
        with about(table.sheet.label):
            key = named_column(table.header, self.context, "context")
            numbers = [named_column(table.header, name, "columns") for name in self.columns]
            words = [named_column(table.header, name, "categories") for name in self.categories]
            rows = select_rows(table, self, [key], numbers + words)
            order = _keep_a_row_each(rows, key, contexts)
            advice = "Write a number, or list the column under `categories`."
            features, _ = rows.numbers([(column, rows.keep) for column in numbers], self, advice)
            for name, column in zip(self.categories, words, strict=True):
                codes, labels = rows.labels(column, "category")
                _refuse_spelt_alike(name, labels)
                if len(features) + len(labels) > limits.FEATURES:
                    raise InputError(
                        f"the {len(labels):,} values of {name!r} pass the limit of "
                        f"{limits.FEATURES:,} features. Leave it out of `categories`."
                    )
                features += [(codes == code).astype(float) for code in range(len(labels))]
                values[name] = Labelled(codes[order], labels)
        return np.column_stack(features)[order], values


def _keep_a_row_each(rows: Rows, key: int, contexts: Sequence[str]) -> Ints:
    """Drop the rows of other contexts, and give each context's position among those left."""
    codes = rows.columns[key].encode({name: code for code, name in enumerate(contexts)})
    rows.keep = rows.keep & (codes >= 0) & (codes < len(contexts))
    times = np.bincount(codes[rows.keep], minlength=len(contexts))
    for fault, wrong in (("no row", times == 0), ("several rows", times > 1)):
        if wrong.any():
            names = listing(compress(contexts, wrong), 5)
            raise InputError(f"it has {fault} for {names}. Give each context one row.")
    return np.argsort(codes[rows.keep])


def _refuse_spelt_alike(column: str, labels: Sequence[str]) -> None:
    seen: dict[str, str] = {}
    for label in labels:
        first = seen.setdefault(normalize("NFKC", label).casefold().rstrip("."), label)
        if first != label:
            raise InputError(
                f"column {column!r} holds both {first!r} and {label!r}. Spell one category one "
                "way, and give different ones clearly different names."
            )
