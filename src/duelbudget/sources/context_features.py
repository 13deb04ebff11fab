"""A table that describes contexts, with one row for each."""

from collections.abc import Sequence
from itertools import compress
from typing import Any, NamedTuple, Self
from unicodedata import normalize

import numpy as np
from pydantic import model_validator

from duelbudget.readers.options import FileOptions, Name, Names
from duelbudget.readers.rows import Rows, TableSource, label_of, prepared, sheets_of
from duelbudget.readers.tabular.cells import lookalikes, matching
from duelbudget.readers.tabular.column import Column, Labelled
from duelbudget.readers.tabular.table import about, find_table, only_sheet, widest_row
from duelbudget.support import limits
from duelbudget.support.arrays import Floats, Ints
from duelbudget.support.errors import InputError, KeyedError, listing
from duelbudget.support.schema import with_keys_among


class Features(NamedTuple):
    values: Floats  # by context and feature
    categories: dict[str, Labelled]  # each context's value, by column
    warnings: tuple[str, ...]


class FeatureFile(FileOptions):
    """`columns` hold numbers. Each value of each of the `categories` becomes a 0-or-1 feature."""

    context: Name
    columns: Names = []  # noqa: RUF012  # pydantic copies a default
    categories: Names = []  # noqa: RUF012

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            raise ValueError("give the `file` that holds them, its `context` and its `columns`.")
        return with_keys_among(cls.model_fields.keys() - {"rename", "record_id"}, given)

    @model_validator(mode="after")
    def _names_features(self) -> Self:
        if not self.columns and not self.categories:
            raise KeyedError("columns", "name the columns of numbers here, or `categories`.")
        return self

    def read(self, source: TableSource, contexts: Sequence[str]) -> Features:
        with about(label_of(source, self)):
            sheets = sheets_of(source, self)
            found = find_table(sheets, lambda row: bool(matching(row, self.context)))
            table = prepared(found or widest_row(only_sheet(sheets)), self)
        with about(table.sheet.label):
            key, categories = table.column(self.context, "context"), {}
            rows = Rows(table, self, [key], [key], columns=self.columns, categories=self.categories)
            order = _keep_a_row_each(rows, key, contexts)
            cells = [(column, rows.keep) for column in table.named(self.columns, "columns")]
            advice = "Write a number, or list the column under `categories`."
            features = [values[rows.keep][order] for values in rows.reader.read(cells, advice)[0]]
            for name in self.categories:
                categories[name] = _category(rows, table.column(name, "categories")).take(order)
                codes, labels = categories[name]
                if len(features) + len(labels) > limits.FEATURES:
                    raise InputError(
                        f"the {len(labels):,} values of {name!r} pass the limit of "
                        f"{limits.FEATURES:,} features. Leave it out of `categories`."
                    )
                features += [(codes == code).astype(float) for code in range(len(labels))]
        warnings = tuple(f"{table.sheet.label}: {warning}" for warning in rows.warnings)
        return Features(np.column_stack(features), categories, warnings)


def _keep_a_row_each(rows: Rows, key: Column, contexts: Sequence[str]) -> Ints:
    """Drop the rows of other contexts, and give each context's position among those left."""
    codes = key.encode({name: code for code, name in enumerate(contexts)})
    rows.keep = rows.keep & (codes >= 0) & (codes < len(contexts))
    times = np.bincount(codes[rows.keep], minlength=len(contexts))
    for fault, wrong in (("no row", times == 0), ("several rows", times > 1)):
        if wrong.any():
            names = listing(compress(contexts, wrong), 5)
            raise InputError(f"it has {fault} for {names}. Give each context one row.")
    return np.argsort(codes[rows.keep])


def _category(rows: Rows, column: Column) -> Labelled:
    found = rows.labels(column, "category")
    if alike := lookalikes(found.labels, lambda x: normalize("NFKC", x).casefold().rstrip(".")):
        raise InputError(
            f"column {column.name!r} holds both {alike[0][0]!r} and {alike[0][1]!r}. Spell one "
            "category one way, and give different ones clearly different names."
        )
    return found
