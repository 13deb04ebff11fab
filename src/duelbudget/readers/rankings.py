"""Read voters' rankings, from a table with a column for each arm or from a PrefLib file.

A voter casts one vote on each pair of arms that they rank. Equal ranks are ties.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from duelbudget.readers.arms import choose_arms
from duelbudget.readers.options import PreferenceFile
from duelbudget.readers.rows import OR_UNUSED, Rows
from duelbudget.readers.tabular.cells import is_missing, is_summary, tidy, words
from duelbudget.readers.tabular.column import Column
from duelbudget.readers.tabular.numbers import has_numbers, is_number, rough_numbers
from duelbudget.readers.tabular.table import Sheet, Table, check_row_count, widest_row
from duelbudget.readers.tabular.text import TextFile
from duelbudget.readers.vocabulary import COUNTS, VOTERS, spelling, spelt_as
from duelbudget.support.arrays import Floats
from duelbudget.support.errors import InputError, listing
from duelbudget.support.words import counted
from duelbudget.votes.tally import Tally

RANKS_ADVICE = (
    "If each column is an arm and each row holds one voter's ranks, with the best lowest, set "
    "`entries: ranks`. For ratings, with the best highest, set `entries: ratings`."
)
_VOTER_WORDS = VOTERS | {"id", "row", "index", "unnamed", "timestamp", "date", "age"}
_COUNT_NAMES = COUNTS | {"voters", "total"}
_TOP_RATING = 10

PREFLIB_SUFFIXES = (".soc", ".soi", ".toc", ".toi")
_NUMBER = "[0-9]{1,12}"
_PLACE = rf"{_NUMBER}|\{{(?:{_NUMBER}(?:,{_NUMBER})*)?\}}"
_RANKING = re.compile(rf"({_NUMBER})[:,]((?:{_PLACE})(?:,(?:{_PLACE}))*)?")
_NAME = re.compile(rf"#\s*ALTERNATIVE\s+NAME\s*({_NUMBER})\s*:(.*)", re.IGNORECASE)
_OLD_NAME = re.compile(rf"({_NUMBER})\s*,(.*)")
_OLD_TOTALS = re.compile(rf"{_NUMBER}\s*,\s*({_NUMBER})\s*,\s*{_NUMBER}")
_TOTAL = re.compile(rf"#\s*NUMBER\s+(VOTERS|ALTERNATIVES)\s*:\s*({_NUMBER})", re.IGNORECASE)


def looks_like_ranks(sheet: Sheet) -> bool:
    """Whether the rows hold small whole numbers, and differ from a matrix on the diagonal."""
    table = widest_row(sheet)
    columns = _numeric_columns(table)
    first = table.header_at if all(map(is_number, table.header)) else table.start
    rows = [row for row in sheet.head[first:] if any(row)]
    cells = [cell for column in columns for cell in column.sample if not is_missing(cell)]
    are_small = all(cell.isdecimal() and int(cell) <= len(columns) for cell in cells)
    if len(columns) < 2 or not cells or not are_small:
        return False
    if len(columns) == 2:  # which could as well be two numbered arms
        return set(cells) == {"1", "2"} and not any(map(is_number, table.header))
    diagonal = ("".join(row[c.position :][:1]) for row, c in zip(rows, columns, strict=False))
    return len(rows) != len(columns) or any(c.isdecimal() and int(c) for c in diagonal)


def read_ranks(table: Table, options: PreferenceFile) -> Tally:
    warnings: list[str] = []
    columns, arms = _arm_columns(table, options, warnings)
    rows, skip = Rows(table, options, columns), options.skip or ()
    if not (voters := table.columns[0]).is_unused:
        advice = "That row would count as a voter. Delete it, or leave it out with `where`."
        voters.refuse(rows.keep & voters.map(is_summary, bool), advice)
    cells = [(c, rows.keep & ~c.map(is_missing, bool) & ~spelt_as(c, skip)) for c in columns]
    advice = "Write a number. If this means unranked, list it under `skip`."
    values, _ = rows.reader.read(cells, advice)
    ranks = np.where([ranked for _, ranked in cells], values, np.nan).T[rows.keep]
    if not options.arms:
        _check_scale(columns, ranks, table.width)
        warnings += _doubtful_omissions(rows, ranks)
    if options.entries == "ratings":
        ranks = -ranks
    elif (ranks == 0).any():
        warnings.append("0 was read as the best rank. If it means unranked, set `skip: 0`.")
    note = f"read the {options.entries} of {counted(len(ranks), 'voter')} for {listing(arms, 8)}."
    wins, overlap = _count(ranks, np.ones(len(ranks)), options.unranked == "last")
    return Tally(arms, wins, [note, *rows.notes], rows.warnings + warnings, overlap=overlap)


def _check_scale(columns: list[Column], ranks: Floats, width: int) -> None:
    """Row numbers, a voter's average, and numbers far above the ranks or ratings are no arms."""
    top = max(width, _TOP_RATING)
    given = [values[~np.isnan(values)] for values in ranks.T]
    on_scale = sum(((values <= top) & (values % 0.5 == 0)).all() for values in given)
    means = np.ma.masked_invalid(ranks).mean(axis=1)
    for column, own, values in zip(columns, ranks.T, given, strict=True):
        # A few ratings may run 1, 2, 3 by chance.
        numbers_rows = len(values) > max(width, 4) and (np.diff(values) == 1).all()
        is_off_scale = on_scale >= 2 and 2 * np.sum(values > 2 * top) > len(values)
        is_mean = is_summary(column.name) and np.ma.allclose(own, means, atol=0.05)
        if numbers_rows or is_off_scale or is_mean:
            raise InputError(
                f"column {column.name!r} holds {listing(column.labels, 3)}, and may be no arm. "
                "List it under `unused`, or if it is an arm, list the `arms`."
            )


def _doubtful_omissions(rows: Rows, ranks: Floats) -> Iterator[str]:
    """A name such as LlamaIndex or Ice Age only seems to describe the voter."""
    top = np.nanmax(ranks, initial=0) + 1
    for column in rows.others:
        if column.role or column.words <= _VOTER_WORDS or "id" in column.words:
            continue
        if has_numbers(column) and not (rough_numbers(column, rows.keep) > top).any():
            yield (
                f"column {column.name!r} was not read as an arm. If it is one, list the `arms`. "
                f"{OR_UNUSED}"
            )


def _count(ranks: Floats, voters: Floats, unranked_last: bool) -> tuple[Floats, Floats]:
    """The wins and the overlap of rankings by arms, where lower is better and NaN is unranked."""
    given, arms = ~np.isnan(ranks), ranks.shape[1]
    ranked = given.sum(axis=1, keepdims=True)
    votes = np.where(given, ranked - 1, 0)
    if unranked_last:
        votes = np.where(given, arms - 1, ranked)
        ranks = np.where(given, ranks, np.inf)
    wins = np.zeros((arms, arms))
    for arm, rows in enumerate(given.T):
        own, rivals = ranks[rows, arm, None], ranks[rows]
        wins[arm] = voters[rows] @ ((own < rivals) + (own == rivals) / 2)
    return wins, voters @ (votes * (votes - 1))


def _numeric_columns(table: Table, skip: Sequence[str] = ()) -> list[Column]:
    """The columns that hold numbers or only blanks, apart from those that describe the voter."""
    blanks = set(map(spelling, skip))
    named = [c for c in table.stored if c.name and _VOTER_WORDS.isdisjoint(words(c.name)[-1:])]
    return [
        c
        for c in named
        if has_numbers(c) or all(is_missing(t) or spelling(t) in blanks for t in c.sample)
    ]


def _arm_columns(
    table: Table, options: PreferenceFile, warnings: list[str]
) -> tuple[list[Column], tuple[str, ...]]:
    """The columns of the study's arms, and the arms' names."""
    filters = table.named(options.where, "where")
    columns = table.stored if options.arms else _numeric_columns(table, options.skip or ())
    columns = [c for c in columns if c.name and not c.is_unused and c not in filters]
    names = [column.name for column in columns]
    are_numbers = all(map(is_number, names)) and not options.arms
    if are_numbers and any(name in columns[0].sample for name in names):
        raise InputError(
            f"row {table.header_row} holds {listing(names)}, which could be a voter's ranks. Add a "
            "header that names the arms, or if this is one, list its names under `arms`."
        )
    order, arms = choose_arms(names, options, warnings)
    if not arms:
        raise InputError(
            f"none of the columns {listing(table.header)} holds ranks. List the `arms`."
        )
    if not options.arms and (counts := [arm for arm in arms if arm.casefold() in _COUNT_NAMES]):
        raise InputError(
            f"column {counts[0]!r} would be read as an arm. Give each voter a row of their own, "
            "and list the column under `unused`."
        )
    return [columns[i] for i in order], arms


def read_preflib(file: TextFile, options: PreferenceFile) -> Tally:
    names, declared, old_header = _preflib_header(file)
    warnings = list(file.warnings)
    order, arms = choose_arms(list(names.values()), options, warnings)
    wins, overlap = np.zeros((len(arms), len(arms))), np.zeros(len(arms))
    chosen, lines = np.array(list(names))[order].tolist(), _rankings(file, names, old_header)
    voters = partial = 0
    while block := list(islice(lines, 4096)):
        voters += sum(count for count, _ in block)
        partial += sum(count for count, ranks in block if len(ranks) < len(names))
        places = np.array([list(map(ranks.get, chosen)) for _, ranks in block], float)
        counts = np.array([count for count, _ in block], float)
        more_wins, more_overlap = _count(places, counts, options.unranked == "last")
        wins, overlap = wins + more_wins, overlap + more_overlap
    if not voters:
        raise InputError("there are no rankings. Write them as in `12: 3,1,{2,4}`.")
    if declared.get("VOTERS", voters) != voters:
        raise InputError(
            f"the header says NUMBER VOTERS is {declared['VOTERS']:,}, but the rankings count "
            f"{voters:,}. Get the whole file, or correct the header."
        )
    notes = [f"read the rankings of {counted(voters, 'voter')}; a tie is half a win for each."]
    if partial:
        treatment = (
            "These lose to all that the voter ranked."
            if options.unranked == "last"
            else "These are not compared; `unranked: last` makes them lose to the ranked ones."
        )
        notes.append(f"{counted(partial, 'voter')} left alternatives unranked. {treatment}")
    return Tally(arms, wins, notes, warnings, overlap=overlap)


def _preflib_header(file: TextFile) -> tuple[dict[int, str], dict[str, int], int]:
    """The alternatives by number, the totals that are declared, and the lines that they take.

    An older file begins with the number of alternatives, a line `1,Tea` for each, and a line
    with the voters, the sum of the counts and the distinct rankings.
    """
    names: dict[int, str] = {}
    declared: dict[str, int] = {}
    is_old, end = False, 0
    with file.open() as stream:
        for number, line in enumerate(map(tidy, stream), 1):
            lacks_names = is_old and len(names) < declared["ALTERNATIVES"]
            if name := (_OLD_NAME if lacks_names else _NAME).fullmatch(line):
                if int(name[1]) in names:
                    raise InputError(f"line {number} names alternative {name[1]} again. Delete it.")
                names[int(name[1])] = name[2].strip() or name[1]
            elif total := _TOTAL.fullmatch(line):
                declared[total[1].upper()] = int(total[2])
            elif not names and re.fullmatch(_NUMBER, line):
                is_old, declared["ALTERNATIVES"] = True, int(line)
            elif is_old and line:
                if not (totals := _OLD_TOTALS.fullmatch(line)):
                    raise InputError(
                        f"line {number} holds {line[:80]!r}. After the names, give the voters, "
                        "their sum and the distinct rankings, as in `10,10,3`."
                    )
                declared["VOTERS"], end = int(totals[1]), number
                break
            elif line[:1].isdecimal():
                break
    if not names or declared.get("ALTERNATIVES", len(names)) != len(names):
        raise InputError(
            f"the header names {len(names)} of {declared.get('ALTERNATIVES', 'the')} alternatives. "
            "Give each a line such as `# ALTERNATIVE NAME 1: Tea`, as current PrefLib files do."
        )
    return names, declared, end


def _rankings(
    file: TextFile, names: dict[int, str], old_header: int
) -> Iterator[tuple[int, dict[int, int]]]:
    """Each line's number of voters, and the place of each alternative that it lists."""
    mark = "," if old_header else ":"
    with file.open() as stream:
        for number, line in enumerate(map(tidy, stream), 1):
            if number <= old_header or not line or line.startswith(("#", "```")):
                continue
            check_row_count(number)
            match = _RANKING.fullmatch(re.sub(r"\s*([,:{}])\s*", r"\1", line))
            if not match or line[len(match[1]) :].lstrip()[:1] != mark:
                form = f"12{mark} 3,1,{{2,4}}"
                raise InputError(f"line {number} holds {line[:80]!r}. Write it as in `{form}`.")
            ranks: dict[int, int] = {}
            for rank, place in enumerate(re.findall(_PLACE, match[2] or "")):
                for item in map(int, re.findall(_NUMBER, place)):
                    if item in ranks or item not in names:
                        fault = "twice" if item in ranks else "but the header does not name it"
                        raise InputError(f"line {number} ranks alternative {item} {fault}. Fix it.")
                    ranks[item] = rank
            if len(ranks) < len(names) and file.path.suffix.lower().endswith("c"):
                raise InputError(
                    f"line {number} ranks {len(ranks)} of {len(names)} alternatives, but "
                    f"{file.path.suffix} rankings are complete. Finish it, or use .soi or .toi."
                )
            yield int(match[1]), ranks
