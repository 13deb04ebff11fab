"""Read a preference file of any supported format and shape."""

from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path
from typing import NamedTuple

from duelbudget.model.preferences import Preferences
from duelbudget.readers.arms import keep_largest_group
from duelbudget.readers.layout import is_vote_header
from duelbudget.readers.matrix import read_array, read_matrix
from duelbudget.readers.options import COLUMN_KEYS, PreferenceFile
from duelbudget.readers.rankings import PREFLIB_SUFFIXES, read_preflib, read_ranks
from duelbudget.readers.rows import TableSource, label_of, prepared, sheets_of
from duelbudget.readers.tabular.formats import load_array
from duelbudget.readers.tabular.table import about, find_table, only_sheet, widest_row
from duelbudget.readers.tabular.text import text_file
from duelbudget.readers.vote_rows import NoVotesError, VoteRows
from duelbudget.readers.votes import read_votes
from duelbudget.support.errors import InputError
from duelbudget.votes.tally import Tally, complete

_VOTE_KEYS = {
    *(*COLUMN_KEYS, "outcome", "swapped", "ties", "a_wins", "b_wins", "tie", "skip"),
    *("outcome_is", "outcome_scale", "better_score", "group", "context", "swapped_where"),
    *("outcome_weights", "skip_whole_rows", "record_id", "both_sides", "separator"),
}
_TABLE_KEYS = {"where", "skip_rows", "unused"}
_KEYS = {
    "votes": _VOTE_KEYS | _TABLE_KEYS | {"add_columns"},
    "a matrix": {"entries", "fill_blanks", "skip_rows"},
    "PrefLib rankings": {"unranked"},
    "a table of ranks": _TABLE_KEYS | {"entries", "unranked", "skip"},
}


class Contents(NamedTuple):
    """What a file holds, and what messages call it."""

    label: str
    found: VoteRows | Tally

    def tally(self) -> Tally:
        """Its wins, before any pair is filled in."""
        return self.found.tally() if isinstance(self.found, VoteRows) else deepcopy(self.found)

    def preferences(self) -> Preferences:
        with about(self.label):
            return complete(self.tally(), self.label)

    def vote_rows(self) -> VoteRows:
        if not isinstance(self.found, VoteRows):
            raise NoVotesError(
                f"{self.label} holds a matrix or rankings, but this needs individual votes. "
                "Give a file with a row for each vote."
            )
        return self.found


def read_vote_rows(source: TableSource, options: PreferenceFile) -> VoteRows:
    return read_contents(source, options).vote_rows()


def read_contents(
    source: TableSource, options: PreferenceFile, date_columns: Sequence[str] = ()
) -> Contents:
    """Votes, a matrix or rankings. Each vote comes with its dates in any `date_columns`.

    `source` is a path or a pandas DataFrame, which messages call by the name `options.file`.
    """
    label, found = _read(source, options, date_columns)
    if options.connected and isinstance(found, Tally):  # votes are cut as they are read
        with about(label):
            keep_largest_group(found)
    return Contents(label, found)


def _read(
    source: TableSource, options: PreferenceFile, dates: Sequence[str]
) -> tuple[str, VoteRows | Tally]:
    label, names_columns = label_of(source, options), bool(options.vote_columns())
    by_voter = options.entries in ("ranks", "ratings")
    suffix = source.suffix.lower() if isinstance(source, Path) else None
    with about(label):
        if isinstance(source, Path) and suffix in PREFLIB_SUFFIXES:
            _check_keys(options, "PrefLib rankings")
            return label, read_preflib(text_file(source, options.encoding), options)
        if isinstance(source, Path) and suffix == ".npy" and not (names_columns or by_voter):
            array = load_array(source)
            if array.dtype.kind in "biuf" and array.shape[0] == array.shape[1]:
                _check_keys(options, "a matrix")
                return label, read_array(array, options)
        sheets = sheets_of(source, options, dates)
        table = None if by_voter else find_table(sheets, lambda row: is_vote_header(row, options))
        sheet = table.sheet if table else only_sheet(sheets)
    with about(sheet.label):
        if by_voter:
            _check_keys(options, "a table of ranks")
            return sheet.label, read_ranks(prepared(widest_row(sheet), options), options)
        if table or names_columns:
            _check_keys(options, "votes")
            table = prepared(table or widest_row(sheet), options)
            return sheet.label, read_votes(table, options, dates)
        tally = read_matrix(sheet, options)
        _check_keys(options, "a matrix")
        tally.warnings += dict.fromkeys(sheet.warnings)
        return sheet.label, tally


def _check_keys(options: PreferenceFile, shape: str) -> None:
    """Refuse a key that would otherwise be ignored."""
    for other, keys in _KEYS.items():
        for option in sorted(keys - _KEYS[shape]):
            if getattr(options, option) is not None:
                raise InputError(f"`{option}` is for {other}, but this holds {shape}. Remove it.")
