"""Which columns of a vote file hold the arms, the outcomes, the scores and the counts."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from duelbudget.readers import vocabulary as usual
from duelbudget.readers.options import COLUMN_KEYS, PreferenceFile
from duelbudget.readers.tabular.cells import key, matching, words
from duelbudget.readers.tabular.column import Column, names_of
from duelbudget.readers.tabular.numbers import is_number
from duelbudget.readers.tabular.table import Table
from duelbudget.readers.vocabulary import Pair, for_sides, is_flag, named_pairs, sides_of
from duelbudget.support.errors import InputError, listing

ColumnPair = tuple[Column, Column]

HOW_TO_NAME = (
    "`winner` and `loser`; or `arm_a` and `arm_b`, with `outcome` (who won), with `wins_a` and "
    "`wins_b` (how many times each won), with `wins_a` and `count` (how many of how many the "
    "first won), or with `score_a` and `score_b` (the scores of one match)"
)


@dataclass
class Layout:
    """The columns' roles. With `a_won`, arm `a` is the winner unless the row is marked a tie."""

    a: Column
    b: Column
    a_won: bool = False
    outcomes: Sequence[Column] = ()
    scores: Sequence[Column] = ()
    # The first arm's wins, and the second's unless they are the rest of `count`.
    wins: Sequence[Column] = ()
    # Counts of ties beside `wins`, and otherwise flags.
    ties: Sequence[Column] = ()
    count: Column | None = None
    sample_weight: Column | None = None
    control: Column | None = None
    # A campaign's winner is always a name, or nothing for a tie.
    is_campaign: bool = False

    @property
    def results(self) -> list[Column]:
        return [*self.outcomes, *self.scores, *self.wins, *self.ties]

    @property
    def columns(self) -> list[Column]:
        single = (self.count, self.sample_weight, self.control)
        return [self.a, self.b, *self.results, *filter(None, single)]


def is_vote_header(row: list[str], options: PreferenceFile) -> bool:
    added = list(options.add_columns or ())
    if not any(row):
        return False
    named = [options.winner, options.loser, options.arm_a, options.arm_b]
    if sum(bool(name and matching(row + added, name)) for name in named) >= 2:
        return any(matching(row, name) for name in named if name)
    keys = {key(cell) for cell in row + added} - {""}

    def has(*lists: Iterable[Pair]) -> bool:
        return any(a in keys and b in keys for pairs in lists for a, b in pairs)

    if has(usual.RANKED, usual.RARER_RANKED):
        return True
    # Bare "A" and "B" may be a matrix's arms, so they need a column that decides the vote.
    deciding = (*(options.outcome or ()), options.winner, options.score_a, options.wins_a)
    return has(usual.ARMS, usual.RARER_ARMS) and bool(
        keys & usual.OUTCOMES
        or has(usual.SCORES, usual.WINS, usual.RECORDS)
        or keys.issuperset(usual.CAR_SURVEY)
        or any(matching(row, name) for name in deciding if name)
    )


def find_layout(table: Table, options: PreferenceFile) -> Layout:
    finder = _Finder(table, options)
    layout = finder.two_sides() or finder.winner_and_loser()
    layout.count = finder.named.get("count") or next(iter(finder.only(usual.COUNTS, "count")), None)
    layout.sample_weight = finder.named.get("sample_weight")
    for column in layout.columns:
        table.column(column.name, "file")  # refuses a repeated name
        if layout.columns.count(column) > 1:
            raise InputError(f"the column {column.name!r} is given two roles. Give it one.")
    return layout


def unrecognised(header: list[str]) -> InputError:
    return InputError(
        f"the columns {listing(cell[:40] for cell in header)} are not recognised as votes or as a "
        "matrix. If that row is itself a vote, add a header above it, such as `winner,loser`. "
        f"Otherwise name the columns in the study: {HOW_TO_NAME}."
    )


class _Finder:
    """Takes each role from the study's keys, or else from the one column with a usual name."""

    def __init__(self, table: Table, options: PreferenceFile) -> None:
        self.header = table.header
        self.named = {k: c for k in COLUMN_KEYS for c in table.named(getattr(options, k), k)}
        self.outcomes = table.named(options.outcome, "outcome")
        self.ties = table.named(options.ties, "ties")
        scores = tuple(key(name or "") for name in (options.score_a, options.score_b))
        if not options.better_score and {scores, scores[::-1]} & usual.WIN_FLAGS.keys():
            # As scores, flags give the same votes, but their sums and shares do not.
            self.named["wins_a"] = self.named.pop("score_a")
            self.named["wins_b"] = self.named.pop("score_b")
        taken = {*self.named.values(), *self.outcomes, *self.ties}
        for option in ("group", "record_id", "context"):
            taken.update(table.named(getattr(options, option), option))
        self.columns = [column for column in table.columns if column.key and not column.is_unused]
        self.keys = {column.key for column in self.columns}
        self.free = [column for column in self.columns if column not in taken]

    def winner_and_loser(self) -> Layout:
        pairs = self._pairs(usual.RANKED, "winner", "loser")
        pairs = pairs or self._pairs(usual.RARER_RANKED, "winner", "loser")
        if "arm_a" in self.named or "wins_a" in self.named or not pairs:
            raise unrecognised(self.header)
        by_name = [pair for pair in pairs if not pair[0].key.endswith("id")]
        return Layout(
            *_one_pair(by_name or pairs, "`winner` and `loser`"),
            a_won=True,
            outcomes=self.outcomes or self.only({"outcome", "result"}) or self._marking_ties(),
            ties=self.ties or self._called(usual.TIE_FLAGS)[:1] or self._tie_flag(),
        )

    def two_sides(self) -> Layout | None:
        """Two columns of arms, with outcomes, scores or wins."""
        named, ranked = self.named, named_pairs(self.columns, usual.RANKED)
        pairs = self._pairs(usual.ARMS, "arm_a", "arm_b")
        if not pairs and not ranked:
            pairs = named_pairs(self.columns, usual.RARER_ARMS)
        if not pairs or "loser" in named:
            return None
        outcomes = self.outcomes or ([named["winner"]] if "winner" in named else [])
        if not outcomes and not named.keys() & {"score_a", "score_b", "wins_a", "wins_b"}:
            outcomes = self.only({"winner"}) or self.only(usual.OUTCOMES)
        a, b = self._arms(pairs, outcomes)
        if outcomes:
            # With several resources, each cost's name goes on, as in cost_x_usd.
            stems = {name[: len("costx")] for name in self.keys}
            is_campaign = self.keys >= {*usual.CAMPAIGN} and stems >= {"costx", "costy"}
            is_campaign &= (a.key, b.key) == ("x", "y")
            ties = self.ties or self._tie_flag()
            return Layout(a, b, outcomes=outcomes, ties=ties, is_campaign=is_campaign)
        known = for_sides(usual.SCORES, sides_of(a.name, b.name))
        scores = self._pairs(known, "score_a", "score_b")
        if scores and not named.keys() & {"wins_a", "wins_b"}:
            return Layout(a, b, scores=_one_pair(scores, "`score_a` and `score_b`"), ties=self.ties)
        winners = [won for won, lost in ranked if won in self.free and lost in self.free]
        names_winner = any({*won.sample} <= {*a.sample, *b.sample} for won in winners)
        if not names_winner and (wins := self._wins(a, b)):
            self.free = [column for column in self.free if column not in wins]
            return Layout(a, b, wins=wins, ties=self.ties or list(filter(_counts_ties, self.free)))
        if self.keys >= {*usual.CAR_SURVEY}:
            a, b, control = (next(c for c in self.columns if c.key == k) for k in usual.CAR_SURVEY)
            return Layout(a, b, a_won=True, control=control)
        return None

    def only(self, names: Collection[str], option: str = "outcome") -> list[Column]:
        """The one free column with such a name, if there is any."""
        if len(found := self._called(names)) > 1:
            raise InputError(
                f"the columns {names_of(found)} could each be the `{option}` column. "
                f"Name one with `{option}`."
            )
        return found

    def _called(self, names: Collection[str]) -> list[Column]:
        return [column for column in self.free if column.key in names]

    def _pairs(self, known: Iterable[Pair], first: str, second: str) -> list[ColumnPair]:
        """The pairs with `known` names, where the keys `first` and `second` name no others."""
        named, present = self.named, named_pairs(self.columns, known)
        if first in named and second in named:
            return [(named[first], named[second])]
        if not present and first != "winner" and (first in named or second in named):
            raise InputError(f"name both `{first}` and `{second}`, or neither.")
        return list(dict.fromkeys((named.get(first, a), named.get(second, b)) for a, b in present))

    def _arms(self, pairs: list[ColumnPair], outcomes: list[Column]) -> ColumnPair:
        """Among several pairs of columns, the arms are the pair that the outcomes name."""

        def is_meant(a: Column, b: Column) -> bool:
            if not outcomes:  # `winner_model_a` points to `model_a`
                return f"winner{a.key}" in self.keys
            own = [a.name, b.name, *(sides_of(a.name, b.name) or ()), *a.sample, *b.sample]
            return not set(map(key, own)).isdisjoint(map(key, outcomes[0].sample))

        return _one_pair(
            [pair for pair in pairs if is_meant(*pair)] or pairs, "`arm_a` and `arm_b`"
        )

    def _wins(self, a: Column, b: Column) -> Sequence[Column]:
        if "wins_b" not in self.named and self.named.keys() >= {"wins_a", "count"}:
            return [self.named["wins_a"]]
        sides = sides_of(a.name, b.name)
        known = for_sides(usual.WINS, sides)
        if sides in (*usual.SIDES, usual.OPPONENTS):
            known += usual.RECORDS
        is_in_order = a.position < b.position and usual.in_plain_order(sides)
        if is_in_order and not named_pairs(self.columns, known):
            known = [names for names, theirs in usual.WINS.items() if usual.in_plain_order(theirs)]
        found = self._pairs(known, "wins_a", "wins_b")
        return _one_pair(found, "`wins_a` and `wins_b`") if found else ()

    def _marking_ties(self) -> list[Column]:
        """The one column that is named like a result, and holds wins and ties."""
        deciding = [c for c in self.free if usual.DECIDING.intersection(words(c.name)[-1:])]
        found = [column for column in deciding if usual.marks_ties(column.sample)]
        return found if len(found) == 1 else []

    def _tie_flag(self) -> list[Column]:
        names = usual.TIE_FLAGS | usual.RARER_TIE_FLAGS
        found = [c for c in self.free if key(c.name.split(".")[-1]) in names] + self._called(names)
        return [column for column in found if all(map(is_flag, column.sample))][:1]


def _counts_ties(column: Column) -> bool:
    is_named = usual.is_tie(column.name) or bool(column.words & usual.TIE_WORDS)
    return is_named and all(is_flag(cell) or is_number(cell) for cell in column.sample)


def _one_pair(pairs: list[ColumnPair], keys: str) -> ColumnPair:
    if len(pairs) > 1:
        choices = ", or ".join(f"{a.name!r} and {b.name!r}" for a, b in pairs)
        raise InputError(f"the columns to read could be {choices}. Choose with {keys}.")
    return pairs[0]
