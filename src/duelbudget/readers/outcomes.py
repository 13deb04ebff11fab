"""What each cell of an outcome column means."""

import re
from itertools import product

import numpy as np
from numpy.typing import NDArray

from duelbudget.readers import vocabulary as usual
from duelbudget.readers.tabular.cells import is_missing, is_no_name, key, tidy
from duelbudget.readers.tabular.column import Codes, Column
from duelbudget.readers.tabular.numbers import is_number
from duelbudget.readers.vocabulary import is_tie, spelling
from duelbudget.readers.vote_table import VoteTable
from duelbudget.support.arrays import Flags, Floats
from duelbudget.support.errors import listing

B_WINS, TIE, A_WINS, SKIP, UNKNOWN, _REMARK = range(6)
_SHARES = np.array([0, 0.5, 1, np.nan, np.nan])  # arm A's, for each of those but the last
Results = NDArray[np.int8]
_NO_ARM = -2  # not even the empty cell, which is -1

_SYMBOLS = dict.fromkeys(usual.LEVEL, TIE)
_SYMBOLS |= dict.fromkeys(("a>b", "b<a", "a>>b", "b<<a", "1-0"), A_WINS)
_SYMBOLS |= dict.fromkeys(("b>a", "a<b", "b>>a", "a<<b", "0-1"), B_WINS)
_DEGREES = re.compile("much|slightly|somewhat|strongly|clearly|significantly|prefer(red)?")
_SIDE_NOUNS = (*usual.NOUNS, *usual.RARER_NOUNS, "answer", "output")
_SIDE_ENDINGS = ("", "win", "wins", "won", "better", "isbetter", "vote")
_LOST = {"loss", "lost", "lose", "loser", "l", "false", "no"}


def read_outcomes(rows: VoteTable, column: Column, swapped: bool, tied: Flags) -> Floats:
    """The share of the arm shown first, if all rows were `swapped` or if none was.

    It is NaN where the study skips the outcome. A row that is flagged as `tied` needs no outcome.
    """
    options, decided = rows.options, rows.keep & ~tied
    lists = {A_WINS: options.a_wins, B_WINS: options.b_wins, TIE: options.tie, SKIP: options.skip}
    given = {spelling(text): result for result, texts in lists.items() for text in texts or ()}
    if options.outcome_scale:
        return np.where(tied, 0.5, _on_scale(rows, column, decided, given, *options.outcome_scale))
    if rows.layout.a_won:
        results = _beside_a_winner(rows, column, decided, given)
    else:
        results = _names_or_sides(rows, column, decided, given, swapped)
    results[tied & (results != SKIP)] = TIE
    return _SHARES[results]


def _on_scale(
    rows: VoteTable, column: Column, keep: Flags, given: dict[str, int], a: float, b: float
) -> Floats:
    """Shares that run from 1 at `a` to 0 at `b`. `given` are the study's own spellings."""
    results = column.map(lambda t: given.get(spelling(t), TIE if is_tie(t) else UNKNOWN), np.int8)
    advice = (
        f"`outcome_scale` takes numbers from {min(a, b):g} to {max(a, b):g}. Correct the scale, or "
        'list this spelling under `tie` or `skip`, where an empty cell is "".'
    )
    slack = 1e-6 * abs(a - b)
    cells, limits = [(column, keep & (results == UNKNOWN))], (min(a, b) - slack, max(a, b) + slack)
    (values,), _ = rows.reader.read(cells, advice, limits, flags=True)
    return np.where(results == UNKNOWN, ((values - b) / (a - b)).clip(0, 1), _SHARES[results])


def _beside_a_winner(
    rows: VoteTable, column: Column, keep: Flags, given: dict[str, int]
) -> Results:
    """Read a result column beside a winner and a loser: each cell is a win, a tie or skipped."""
    if (column.encode(dict(rows.known), rows.options.rename) == rows.a)[keep].all():
        return np.full(len(keep), A_WINS, np.int8)  # it only repeats the winner's name

    def meaning(text: str) -> int:
        word = spelling(text)
        if word in given:
            return given[word]
        if is_tie(text) or usual.is_level(text) or word in ("d", "t", "x"):
            return TIE
        if usual.confirms(text):
            return A_WINS
        is_gap = usual.is_void(text) or is_missing(text) or is_no_name(text)
        is_share = re.fullmatch(r"-\d.*|0([.,]\d+)?", word)
        return UNKNOWN if is_gap or is_share or word in _LOST else _REMARK

    results = column.map(meaning, np.int8)
    remarks = keep & (results == _REMARK)
    # A column may say how each match was won, as in 6-4 or "knockout". But a word that stands
    # beside "win" must mean something else.
    worded = remarks & column.map(lambda text: not re.match(r"\d", tidy(text)), bool)
    says_win = any(spelling(text) in usual.WON for text in column.texts(keep))
    doubtful = (worded | (keep & ~column.filled() & ("" not in given))) & says_win
    if rows.options.outcome:
        doubtful |= remarks & column.map(lambda t: not re.match(r"\d+ ?[-–:] ?\d", tidy(t)), bool)
    column.refuse(
        keep & (results == UNKNOWN) | doubtful,
        "That may not be a win. List its spelling under `tie`, under `skip` to drop such rows, or "
        'under `a_wins` if the winner did win. An empty cell is spelt "".',
    )
    if worded.any():
        rows.warnings.append(
            f"column {column.name!r} holds {listing(column.values(worded), 8)}, "
            "which were all read as wins. List each under `a_wins` if it is one, and "
            "otherwise under `tie` or `skip`."
        )
    return np.where(remarks | ~keep, A_WINS, results)


def _names_or_sides(
    rows: VoteTable, column: Column, keep: Flags, given: dict[str, int], swapped: bool
) -> Results:
    """Read each outcome as the winner's name or as a side ("left"), whichever fits the file."""
    first, second, headers = rows.a, rows.b, (rows.layout.a.name, rows.layout.b.name)
    if swapped:
        # "model_a" is then whichever came first, but "baseline" is still the baseline.
        first, second, headers = second, first, headers if rows.sides else headers[::-1]
    reading, rename = rows.options.outcome_is, rows.options.rename or {}
    names = {"", "tie", *rows.known, *rename}
    if rows.layout.is_campaign and not reading and names.issuperset(column.texts(keep)):
        reading, given = "name", given if given.get("") == SKIP else given | {"": TIE}

    known: dict[str, int] = {}
    codes = column.encode(known)
    texts = [*known, ""]  # an empty cell's code is -1
    sides = _as_sides(texts, headers, given)
    is_given = np.array([spelling(text) in given for text in texts])
    named = np.where(is_given, _NO_ARM, _as_arms(texts, rows.known, rename))

    by_side: Results = sides[codes]
    # Under the reading by name, only ties and the study's own spellings keep their meaning.
    by_name: Results = np.where((sides == TIE) | is_given, sides, np.int8(UNKNOWN))[codes]
    winners = named[codes]
    by_name[winners == first] = A_WINS
    by_name[winners == second] = B_WINS

    if reading:
        results = by_side if reading == "side" else by_name
    elif not ((named >= 0) & (sides != UNKNOWN)).any():
        results = np.where(by_side == UNKNOWN, by_name, by_side)
    else:
        side_gaps, name_gaps = (np.count_nonzero(keep & (r == UNKNOWN)) for r in (by_side, by_name))
        if side_gaps == name_gaps == 0:
            column.refuse(
                keep & (by_side != by_name),
                "That could be an arm's name or the usual word for a side or a tie. "
                "Set `outcome_is: name` or `outcome_is: side`.",
            )
        results = by_side if side_gaps < name_gaps else by_name
    if (unknown := keep & (results == UNKNOWN)).any():
        column.refuse(unknown, _advice(column, keep, int(unknown.argmax())))
    return results


def _as_arms(texts: list[str], arms: dict[str, int], rename: dict[str, str]) -> Codes:
    """Each text read as an arm's name. Case, and the .0 in 11.0, matter only between two arms."""

    def fold(text: str) -> str:
        return spelling(text) if is_number(text) else text.casefold()

    arms = arms | {old: arms[new] for old, new in rename.items() if new in arms}
    folded: dict[str, int] = {}
    for name, arm in arms.items():
        folded[fold(name)] = arm if folded.get(fold(name), arm) == arm else _NO_ARM
    return np.array([arms.get(t, folded.get(fold(t), _NO_ARM)) for t in texts], np.int32)


def _side_words(name_a: str, name_b: str, numbered: bool) -> dict[str, int]:
    """The usual words for each side, given the arm columns' names and whether a 2 occurs."""
    own = usual.sides_of(name_a, name_b)
    words = {}
    # 1 alone could be a flag for either side, and X is a tie on a football coupon.
    general = [s for s in usual.SIDES if s != ("x", "y") and (numbered or s != ("1", "2"))]
    if numbered:
        words["x"] = TIE
    for sides in [*general, *([own] if own else []), (key(name_a), key(name_b))]:
        for side, result in zip(sides, (A_WINS, B_WINS), strict=True):
            if side:
                for noun, end in product(_SIDE_NOUNS, _SIDE_ENDINGS):
                    words[noun + side + end] = words[side + noun + end] = result
    if own and "home" in own:
        words |= {"h": words["home"], "a": words["away"], "d": TIE, "b": UNKNOWN}
    if own and "white" in own:
        words |= {"w": words["white"], "b": words["black"], "d": TIE, "a": UNKNOWN}
    if own == usual.OPPONENTS:
        words |= dict.fromkeys(("win", "won", "w"), A_WINS) | {"d": TIE}
        words |= dict.fromkeys(("loss", "lost", "lose", "l"), B_WINS)
    return words


def _as_sides(texts: list[str], headers: tuple[str, str], given: dict[str, int]) -> Results:
    """Each text read as a side or a tie. `given` are the study's own spellings."""
    words = _side_words(*headers, numbered="2" in map(spelling, texts))

    def usual_meaning(text: str) -> int:
        word = re.sub(r"^\[\[(.+)\]\]$", r"\1", spelling(text))  # as language models are told to
        if word in _SYMBOLS:
            return _SYMBOLS[word]
        if usual.QUALIFIED_TIE.fullmatch(text) and is_tie(text):
            return TIE
        # Punctuation is noise in "model_a", but not in "-1" or "A?".
        if not re.fullmatch(r"\w[\w()'’:-]*", word) or re.search(r"\d-\d", word):
            return UNKNOWN
        if is_tie(word):
            return TIE
        return words.get(key(word), words.get(_DEGREES.sub("", key(word)), UNKNOWN))

    codes = {word: result for word, result in given.items() if is_number(word)}
    winning_codes = {word for word, result in codes.items() if result in (A_WINS, B_WINS)}
    reverses = any(
        {usual_meaning(word), result} == {A_WINS, B_WINS} for word, result in given.items()
    )

    def meaning(text: str) -> int:
        if (word := spelling(text)) in given:
            return given[word]
        result = usual_meaning(text)
        # Once the study gives a side its own number, the usual numbers are not assumed.
        if is_number(word) and result == TIE:
            return TIE if winning_codes <= {"0", "1"} else UNKNOWN
        if result != TIE and (reverses or (is_number(word) and result in codes.values())):
            return UNKNOWN
        return result

    return np.array([meaning(text) for text in texts], np.int8)


def _advice(column: Column, keep: Flags, first_unknown: int) -> str:
    text = tidy(column.text(first_unknown))
    advice = (
        "That is neither a known outcome nor one of the row's two arms. List its spelling under "
        "`a_wins`, `b_wins`, `tie` or `skip`, or correct the cell."
    )
    if not text:
        advice += ' An empty cell is spelt "".'
    elif is_number(text):
        advice += (
            " If the numbers lie on a scale, give `outcome_scale: [a, b]`, where a is a full win "
            "for the first arm and b for the second."
        )
    elif first_unknown == keep.argmax() and " " in text:
        advice += " If the row is part of the header, drop it with `skip_rows`."
    return advice
