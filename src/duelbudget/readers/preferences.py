"""Read a preference file of any supported format and shape."""

from pathlib import Path

from duelbudget.readers.arms import keep_largest_group
from duelbudget.readers.layout import is_vote_header
from duelbudget.readers.matrix import read_array, read_matrix
from duelbudget.readers.options import VOTE_KEYS, PreferenceFile
from duelbudget.readers.rankings import PREFLIB_SUFFIXES, read_preflib, read_ranks
from duelbudget.readers.rows import TableSource, label_of, prepared, sheets_of
from duelbudget.readers.tabular.formats import load_array
from duelbudget.readers.tabular.numbers import has_numbers
from duelbudget.readers.tabular.table import Table, about, find_table, only_sheet, widest_row
from duelbudget.readers.tabular.text import text_file
from duelbudget.readers.votes import VoteRows, read_votes
from duelbudget.support.errors import InputError
from duelbudget.votes.tally import Tally

_KEYS_OF_VOTES = {
    *(*VOTE_KEYS, "swapped", "a_wins", "b_wins", "tie", "skip", "add_columns", "date", "period"),
    *("outcome_is", "outcome_scale", "better_score", "group", "context", "swapped_where"),
    *("outcome_weights", "skip_whole_rows", "record_id", "both_sides", "separator"),
}
_TABLE_KEYS = {"where", "skip_rows", "unused"}
_KEYS = {
    "votes": _KEYS_OF_VOTES | _TABLE_KEYS,
    "a matrix": {"entries", "fill_blanks", "skip_rows"},
    "PrefLib rankings": {"unranked"},
    "a table of ranks": _TABLE_KEYS | {"entries", "unranked", "skip"},
}


def read_vote_rows(source: TableSource, options: PreferenceFile) -> VoteRows:
    if not isinstance(found := read_tally(source, options), VoteRows):
        raise InputError(
            f"{found.label} holds a matrix or rankings, but this needs individual votes. "
            "Give a file with a row for each vote."
        )
    return found


def read_tally(source: TableSource, options: PreferenceFile) -> Tally:
    """Votes, a matrix or rankings. Messages call a DataFrame by the name `options.file`."""
    label, tally = _read(source, options)
    tally.label = label
    if options.connected and not isinstance(tally, VoteRows):  # votes are cut as they are read
        with about(label):
            keep_largest_group(tally)
    return tally


def _read(source: TableSource, options: PreferenceFile) -> tuple[str, Tally]:
    label, names_columns = label_of(source, options), options.named_columns(VOTE_KEYS)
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
        sheets = sheets_of(source, options)
        table = None if by_voter else find_table(sheets, lambda row: is_vote_header(row, options))
        sheet = table.sheet if table else only_sheet(sheets)
    with about(sheet.label):
        if by_voter:
            _check_keys(options, "a table of ranks")
            return sheet.label, read_ranks(prepared(widest_row(sheet), options), options)
        if names_columns or (table and not _is_cross_table(table)):
            _check_keys(options, "votes")
            table = prepared(table or widest_row(sheet), options)
            return sheet.label, read_votes(table, options)
        tally = read_matrix(sheet, options)
        _check_keys(options, "a matrix")
        tally.warnings += dict.fromkeys(sheet.warnings)
        return sheet.label, tally


def _is_cross_table(table: Table) -> bool:
    """Whether a header such as `winner,A,B` names the rows below it, as a matrix's does."""
    first, *others = table.columns
    is_square = sorted(first.sample) == sorted(column.name for column in others)
    return is_square and any(map(has_numbers, others))


def _check_keys(options: PreferenceFile, shape: str) -> None:
    """Refuse a key that would otherwise be ignored."""
    for other, keys in _KEYS.items():
        for option in sorted(keys - _KEYS[shape]):
            if getattr(options, option) is not None:
                raise InputError(f"`{option}` is for {other}, but this holds {shape}. Remove it.")
