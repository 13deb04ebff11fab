"""The usual words in files of votes: the names of columns, and the spellings of outcomes.

Names are in the form that `cells.key` gives them, and outcomes in that of `spelling`.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import product

from duelbudget.readers.tabular.cells import key, tidy
from duelbudget.readers.tabular.column import Column
from duelbudget.support.arrays import Flags

Sides = tuple[str, str]
Pair = tuple[str, str]

SIDES: tuple[Sides, ...] = (
    ("a", "b"),
    ("1", "2"),
    ("x", "y"),
    ("left", "right"),
    ("first", "second"),
    ("home", "away"),
    ("white", "black"),
)
OPPONENTS: Sides = ("", "opponent")
NOUNS = (
    *("", "model", "arm", "item", "option", "player", "team", "system", "candidate"),
    *("variant", "alternative", "product", "response", "name"),
)
RARER_NOUNS = (
    *("generator", "llm", "assistant", "agent", "engine", "method", "algorithm", "version"),
    *("script", "stimulus", "image", "object", "design", "competitor", "contestant", "fighter"),
)


def _sided(nouns: Sequence[str], endings: Sequence[str] = ("",)) -> dict[Pair, Sides]:
    """Pairs of column names, such as model_a and model_b, with the words for their sides."""
    pairs = {}
    for (a, b), noun, end in product(SIDES, nouns, endings):
        pairs[noun + a + end, noun + b + end] = (a, b)
        pairs[a + noun + end, b + noun + end] = (a, b)
    return pairs


_RANKS = (
    *(("winner", "loser"), ("winning", "losing"), ("won", "lost")),
    *(("chosen", "rejected"), ("preferred", "rejected"), ("better", "worse")),
)
_RARER_RANKS = (
    *((word, f"not{word}") for word in ("chosen", "selected", "preferred")),
    *(("chosen", "unchosen"), ("selected", "unselected"), ("selected", "rejected")),
    *(("preferred", "nonpreferred"), ("preferred", "dispreferred"), ("win", "lose")),
)

# The rarer names count only in a file that has none of the common ones.
ARMS = _sided(NOUNS, ("", "id", "name")) | {(noun, "opponent"): OPPONENTS for noun in NOUNS[1:]}
RARER_ARMS = _sided(RARER_NOUNS, ("", "id", "name"))
RANKED = [(won + end, lost + end) for won, lost in _RANKS for end in (*NOUNS, "id")]
RARER_RANKED = [
    pair
    for (won, lost), noun in product(_RANKS + _RARER_RANKS, (*NOUNS, *RARER_NOUNS, "id", "text"))
    for pair in ((won + noun, lost + noun), (noun + won, noun + lost))
]

SCORES = _sided(("score", "goals", "points")) | {("score", "opponentscore"): OPPONENTS}
# Flags, shares or sums of flags. With them, `winner_tie` is the third.
WIN_FLAGS = _sided(("winner", "winnermodel"))
WINS = WIN_FLAGS | _sided(("win", "wins", "won", "votes", "nwins", "numwins", "preferred", "count"))
WINS |= _sided(NOUNS[1:], ("win", "wins", "votes")) | _sided([f"wins{n}" for n in NOUNS[1:]])
# The first arm's wins and losses, whatever the arm columns are called.
RECORDS = [("wins", "losses"), ("won", "lost"), ("win", "loss"), ("nwins", "nlosses")]

OUTCOMES = {"winner", "outcome", "result", "preference", "preferred", "choice", "chosen"}
OUTCOMES |= {"vote", "verdict", "label", "winnername", "winnerid", "decision"}
COUNTS = {"count", "counts", "n", "votes", "times", "frequency", "freq", "numvotes", "nvotes"}
COUNTS |= {"weight", "votecount", "wins"}
# These names often mean something else, so the rows must look like a table of counts.
VAGUE_COUNTS = {"times", "frequency", "wins"}
GAMES = {"games", "matches", "played", "n", "count", "comparisons", "trials", "votes"}
TIE_FLAGS = {"tie", "tied", "istie", "draw", "isdraw"}
RARER_TIE_FLAGS = {"drawn", "istied", "wastie", "wasdraw", "tieflag", "drawflag", "winnertie"}
TIE_WORDS = {"tie", "ties", "tied", "draw", "draws", "drawn"}

# Words that hint at what a column with any other name holds.
COUNTING = {
    *("total", "totals", "count", "counts", "n", "num", "sum", "tally", "qty", "quantity", "cnt"),
    *("amount", "votes", "voters", "respondents", "people", "times", "freq", "frequency", "weight"),
    *("weights", "wt", "occurrences", "games", "matches", "comparisons", "trials", "repeats"),
    *("wins", "losses", "ties", "draws"),
}
SHARES = {"proportion", "share", "fraction", "rate", "winrate", "percent", "percentage", "pct"}
VOTERS = {"judge", "user", "voter", "worker", "rater", "annotator", "respondent", "participant"}
VOTERS |= {"subject", "reviewer", "evaluator"}
# Many separate votes or calls may share one voter, prompt or day.
GROUPS = VOTERS | {
    *("prompt", "question", "task", "category", "topic", "tag", "genre", "language", "session"),
    *("year", "month", "day", "week", "season", "round", "turn"),
}
RECORD_WORDS = {"vote", "game", "match", "battle", "record", "request", "call", "uuid"}
# A column whose name ends in one of these describes a vote, and cannot change its result.
DESCRIBING = GROUPS | {
    *("id", "ids", "uid", "index", "idx", "row", "unnamed", "no", "key", "seed", "date", "time"),
    *("timestamp", "tstamp", "age", "token", "tokens", "length", "cost", "price", "latency"),
    *("duration", "rank", "rating", "elo", "neutral", "position", "order", "action", "word"),
}
DECIDING = {"result", "outcome", "score", "points", "status", "verdict", "decision", "winner"}
REMARKING = {"note", "notes", "comment", "comments", "remark", "remarks", "reason", "state"}
GRADING = {"confidence", "weight", "temperature", "probability", "strength"}
APPROVING = {"valid", "ok", "keep", "include", "approved", "finished", "complete", "passed"}
MARGINS = {"margin", "mov", "diff", "difference"}
SCORING = {"score", "goals", "points", "pts", "runs", "sets"}

CAR_SURVEY = ("item1id", "item2id", "iscontrol")
CAMPAIGN = ("id", "x", "y", "winner")
# AlpacaEval and MT-bench show the arms in either order, but write each verdict for one order.
NOT_AS_SHOWN = {"generator1", "g2winner"}

_TIES = {
    *("tie", "tied", "ties", "draw", "drawn", "equal", "even", "same", "both", "neither"),
    *("bothbad", "bothgood", "botharebad", "botharegood", "tiebothbad", "tiebothgood"),
    *("equallygood", "equallybad", "nopreference", "nodifference", "indifferent"),
    *("itsatie", "tievote", "bothbadvote", "aboutthesame"),
}
QUALIFIED_TIE = re.compile(r"(tie|tied|draw|drawn)( ?[(\[:,/–—]| - |_(?!break)| by ).+", re.I)
_VOID = re.compile(
    r"\b(abandon|void|cancel|postpon|annul|abort|suspend|invalid|unplayed|unfinished|incomplete"
    r"|skip|error|exclude|discard|called off|rained|no (contest|result|decision|game|vote)"
    r"|not (played|finished|valid))|^(nc|nr|n/r|abd|pp|p-p|tbd|pending|scheduled|\*|\?)$"
)
LEVEL = {"=", "a=b", "a==b", "b=a", "a~b", "a≈b", "a~=b", "1/2-1/2", "½-½", "0.5-0.5"}
LEVEL |= {"0.5", "0,5", ".5", "½", "1/2"}
WON = {"win", "won", "wins", "winner", "w", "decisive", "victory", "1", "true", "yes"}
_PLAYED = {"", "completed", "complete", "finished", "played", "final", "ft", "ok", "valid"}
_PLAYED |= {"normal", "regular", "done"}
TRUE = {"1", "true", "yes", "y", "t"}
_FALSE = {"0", "false", "no", "n", "f", ""}


def sides_of(name_a: str, name_b: str) -> Sides | None:
    """The words for the sides that two arm columns stand for, in the columns' order."""
    for a, b in ((name_a, name_b), (name_a.rpartition(".")[2], name_b.rpartition(".")[2])):
        for known in (ARMS, RARER_ARMS):
            if sides := known.get((key(a), key(b))):
                return sides
            if sides := known.get((key(b), key(a))):
                return sides[1], sides[0]
    return None


def in_plain_order(sides: Sides | None) -> bool:
    """Whether these sides only mean "the first" and "the second", as A and B or 1 and 2 do."""
    return sides is None or sides in SIDES[:5]


def for_sides(known: dict[Pair, Sides], sides: Sides | None) -> list[Pair]:
    """The pairs of names that belong to these sides, in the sides' order."""
    forwards = [names for names, theirs in known.items() if theirs == sides]
    return forwards + [(b, a) for (a, b), theirs in known.items() if theirs[::-1] == sides]


def named_pairs(columns: Sequence[Column], known: Iterable[Pair]) -> list[tuple[Column, Column]]:
    """The pairs of columns that have one of these pairs of names."""
    at = {column.key: column for column in reversed(columns) if column.key}
    return list(dict.fromkeys((at[a], at[b]) for a, b in known if a in at and b in at))


def spelling(text: str) -> str:
    """The form in which outcomes are compared: no case, no spaces, and 1.0 as 1."""
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", "".join(tidy(text).casefold().split()))


def is_void(text: str) -> bool:
    """Whether this says that there was no result."""
    return bool(_VOID.search(tidy(text).casefold().replace("_", " ")))


def is_tie(text: str) -> bool:
    qualified = QUALIFIED_TIE.fullmatch(tidy(text)) and not is_void(text)
    return key(text) in _TIES or bool(qualified)


def is_level(text: str) -> bool:
    """Whether this is a symbol for a tie, such as =, 0.5 or 2-2."""
    word = spelling(text)
    return word in LEVEL or bool(re.fullmatch(r"(\d+)[-–:]\1|0[.,]50+", word))


def confirms(text: str) -> bool:
    """Whether this, beside a winner and a loser, says that the winner won."""
    return spelling(text) in WON or spelling(text) in _PLAYED


def marks_ties(cells: Iterable[str]) -> bool:
    """Whether these cells hold only wins and ties, and some of each."""
    texts = set(cells)
    ties = {text for text in texts if is_tie(text) or is_level(text)}
    return bool(ties) and ties < texts and all(map(confirms, texts - ties))


def is_flag(text: str) -> bool:
    return spelling(text) in TRUE or spelling(text) in _FALSE


def spelt_as(column: Column, texts: Iterable[str]) -> Flags:
    """The rows whose cell has the `spelling` of one of these texts."""
    spellings = set(map(spelling, texts))
    return column.map(lambda text: spelling(text) in spellings, bool)


def read_flags(column: Column, keep: Flags) -> Flags:
    column.refuse(keep & ~column.map(is_flag, bool), "Write 1 or 0, or true or false.")
    return spelt_as(column, TRUE)
