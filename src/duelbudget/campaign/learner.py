"""A policy's state in one process. It follows from the file's journal, and from nothing else.

So a process may die at any point, and new code or new settings need only a replay from the start.
"""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np

from duelbudget.campaign.duel_log import DuelLog
from duelbudget.campaign.events import DuelRecord, EarlierData, Verdict
from duelbudget.campaign.snapshots import Snapshots
from duelbudget.engine import answers, rounds
from duelbudget.engine.algorithms import LEAST_BUDGET, Algorithm
from duelbudget.engine.compiler import Compiler, Loop, bound_half, compiler_of, jit_is_disabled
from duelbudget.engine.late_steps import late_steps, takes_delay
from duelbudget.engine.rounds import NO_ARM
from duelbudget.engine.simulator import random_streams
from duelbudget.engine.user_code import describe
from duelbudget.model.contract import Context, ContextSpace
from duelbudget.model.pending import Ticket, WarmStart
from duelbudget.support import limits
from duelbudget.support.code_hashes import code_digest
from duelbudget.support.errors import InputError, PolicyError
from duelbudget.support.fingerprint import digest

NEAR = 200  # so many events may be replayed while others wait
# Plain Python is some hundreds of times slower, but loading compiled code takes a second. It pays
# from this many arms, or nanoseconds a compiled round, and a one-off call needs ten times as many.
MANY_ARMS, SLOW_ROUND, ONE_OFF_FACTOR = 20, 3_000, 10
LONG_REPLAY = 10_000_000  # compiled nanoseconds
UNKNOWN_CONTEXT = -1


class Learner:
    """A policy and its state. Discard it if a call fails, or if its duel is not committed."""

    def __init__(self, log: DuelLog, algorithm: Algorithm) -> None:
        self.settings_event, self.algorithm = log.settings_event, algorithm
        self.event = 0  # the number of the last event that it has replayed
        self._settings = settings = log.settings
        self._names = settings.active
        self._arms = {name: number for number, name in enumerate(self._names)}
        self._ceiling = np.array(settings.max_cost)
        # Duels with retired arms are left out of the replay, and so are their rounds and costs.
        left = np.subtract(settings.budget, settings.retired_spend)
        budget = np.maximum(left, LEAST_BUDGET * self._ceiling)
        horizon = max(1, (settings.horizon or limits.ROUNDS) - settings.retired_rounds)
        amounts = self._ceiling, budget, settings.duel_fee, settings.serving_limits
        setting = algorithm.setting(len(self._arms), horizon, *amounts)
        if setting.resources > algorithm.max_resources:
            raise InputError(f"{algorithm.name} cannot handle {setting.resources} resources.")
        shown = settings.context_room if algorithm.contextual else 0
        space = ContextSpace(shown, settings.dimensions) if shown else ContextSpace(1, 0)
        self._features = np.zeros(space)
        self._contexts: dict[str | None, int] = {}
        parameters, known = settings.parameters, algorithm.parameter_model.model_fields
        if not settings.self_duels and "self_duels" in known:
            parameters = parameters | {"self_duels": False}
        if algorithm.built_in and algorithm.answers and "confidence" in known:
            goal = {"confidence": settings.confidence, "tolerance": settings.tolerance}
            parameters = goal | parameters
        # With `seed_of`, these are the random numbers of that run of a study.
        *run, repetition = settings.seed_of or [0]
        self._seed: Any = [settings.seed, *run, "score"] if run else [settings.seed]
        self._rng = random_streams(tuple(self._seed), int(repetition))[0]
        with self._blamed(), algorithm.active():
            self._state = algorithm.starter(setting, parameters, None, space)(self._rng)
        identity = algorithm.fingerprint, code_digest(__name__), self.settings_event
        self.snapshots = Snapshots(self._state, self._rng, *identity)
        self._choose: Any = bound_half(rounds.choose, algorithm)
        self._learn: Any = bound_half(rounds.learn, algorithm)
        self._write_off: Any = bound_half(rounds.write_off, algorithm)
        self._late_steps = late_steps(algorithm)

    def is_ready(self, log: DuelLog) -> bool:
        return self.settings_event == log.settings_event and len(log.events) - self.event <= NEAR

    def check_delay(self, log: DuelLog) -> None:
        if log.pending and not takes_delay(self.algorithm):
            raise InputError(
                f"{self.algorithm.name} cannot take delay: it needs each outcome before it chooses "
                f"again. Tell or cancel duel {min(log.pending)} first, or use `switch_policy`."
            )

    def catch_up(self, log: DuelLog, one_off: bool, snapshot: bytes = b"") -> None:
        self._read_contexts(log)
        self.event = self.snapshots.restore(snapshot, self.event)
        self._compile_if_it_pays(one_off, len(log.events) - self.event)
        if self.event == 0 and hasattr(self.algorithm.code, "warm_start"):
            self._warm_start(log.earlier)
        self._replay(log)

    def choose(self, log: DuelLog, context: str | None, key: str | None) -> DuelRecord | None:
        """Record the next duel. There is none if the policy stops, or a check must come first.

        Discard the learner after None: its state has moved in a way that no event records.
        """
        self._read_contexts(log)
        self._replay(log)
        self.event += 1
        planned = next(iter(log.planned[context]), None)
        choice = self._choice(self._ticket(planned, context))
        with self._blamed():
            if (chosen := self._choose(*choice)) is None:
                stops = answers.stops(self.algorithm, self._state)
                if stops and not self._settings.settles:
                    log.record(Verdict(len(log.events), "stopped", answer=self.answer()))
                    return None
                # The policy knows nothing of contexts, several votes or percentiles, so with any of
                # them the recommendation is checked after every stage.
                is_due = stops or log.contexts or log.several_votes or self._settings.limits
                if self._settings.settles and is_due and not log.was_just_checked:
                    return None
                if (chosen := self._choose(*choice)) is None:
                    raise answers.ContractError("gave no duel, although `refit` said to go on.")
        x, y, *chances = chosen
        if not (0 <= x < len(self._names) and 0 <= y < len(self._names)):
            raise PolicyError(
                f"{self.algorithm.name} chose arms ({x}, {y}). `select` must return two arms from "
                f"0 to {len(self._names) - 1}."
            )
        chance_x, chance_y = chances if hasattr(self.algorithm.code, "draw_chances") else [None] * 2
        x, y = self._names[x], self._names[y]
        duel = DuelRecord(len(log.duels) + 1, x, y, context, key, chance_x, chance_y, time.time())
        log.record(duel)
        return duel

    def answer(self) -> dict[str, float]:
        """The shares that the policy recommends, largest first."""
        with self._blamed():
            shares = answers.answer(self.algorithm, self._state, len(self._names))
        order = np.argsort(-shares, kind="stable")
        return {self._names[arm]: float(shares[arm]) for arm in order if shares[arm] > 0}

    def _compile_if_it_pays(self, one_off: bool, events: int) -> None:
        algorithm, arms = self.algorithm, len(self._arms)
        # `find_best` does its work in `refit`, which is never compiled.
        if not algorithm.compiled or self._settings.settles or jit_is_disabled():
            return
        round_time = algorithm.nanoseconds(arms, len(self._ceiling))
        size = max(arms / MANY_ARMS, round_time / SLOW_ROUND)
        if size >= (ONE_OFF_FACTOR if one_off else 1) or events * round_time > LONG_REPLAY:
            blank = self._ticket(None, None)
            ending = self._state, blank, 0.0, False, *np.zeros((2, 1))
            with algorithm.active():
                self._choose = _compiler(rounds.choose, algorithm)(self._choice(blank))
                self._learn = _compiler(rounds.learn, algorithm)(ending)

    def _read_contexts(self, log: DuelLog) -> None:
        known = len(self._contexts)
        if self.algorithm.contextual and known < len(log.contexts):
            for number, name in enumerate(list(log.contexts)[known:], known):
                self._contexts[name], self._features[number] = number, log.contexts[name]

    def _warm_start(self, known: EarlierData) -> None:
        arms = self._arms

        def number(context: str | None) -> int:
            return self._contexts.get(context, UNKNOWN_CONTEXT) if self._contexts else 0

        wins: dict[tuple[int, int, int], list[float]] = defaultdict(lambda: [0.0, 0.0])
        for x, y, where, won, weight, _ in sorted(known.votes, key=lambda v: (*v[:2], v[2] or "")):
            if x in arms and y in arms and number(where) != UNKNOWN_CONTEXT and weight > 0:
                pair = wins[min(arms[x], arms[y]), max(arms[x], arms[y]), number(where)]
                pair[arms[x] > arms[y]] += won * weight
                pair[arms[x] < arms[y]] += (1 - won) * weight
        plays = [(arms[arm], number(where)) for arm, where, _ in known.costs if arm in arms]
        costs = [cost for arm, _, cost in known.costs if arm in arms]
        earlier = WarmStart(
            pairs=np.array(list(wins), dtype=np.int64).reshape(-1, 3),
            wins=np.reshape(list(wins.values()), (-1, 2)),
            plays=np.array(plays, dtype=np.int64).reshape(-1, 2),
            costs=np.minimum(np.reshape(costs, (-1, len(self._ceiling))) / self._ceiling, 1.0),
            features=self._features.copy(),
        )
        with self._blamed():
            if (wins or plays) and self.algorithm.compiled:
                self.algorithm.code.warm_start(self._state, earlier)
            elif wins or plays:
                self._state.warm_start(earlier)

    def _replay(self, log: DuelLog) -> None:
        with self._blamed():
            for duel in log.events[self.event :]:
                self.event += 1
                if not isinstance(duel, DuelRecord):
                    continue
                is_active = duel.x in self._arms and duel.y in self._arms
                pair, chances = (duel.x, duel.y), (duel.chance_x or 0.0, duel.chance_y or 0.0)
                ticket = self._ticket(pair if is_active else None, duel.context, chances)
                if duel.state == "pending":
                    if is_active:
                        self._give_again(ticket)
                # A duel that was pending when its arm retired still spends the budget.
                elif is_active or self.event > self.settings_event:
                    if (expiry := log.expiries.get(duel.id, duel)) is not duel:
                        ticket = self._revive(ticket, expiry)
                    self._end(ticket, duel, told=ticket.x != NO_ARM and duel.state == "told")

    def _give_again(self, ticket: Ticket) -> None:
        """Replay a duel that was given, even if the policy would now stop before it."""
        chosen = self._choose(*self._choice(ticket))
        if chosen is None and self.algorithm.refits:
            self.algorithm.code.refit(self._state)
            chosen = self._choose(*self._choice(ticket))
        if chosen is None:
            self._late_steps["count_pending"](self._state, ticket, 1)

    def _revive(self, ticket: Ticket, expiry: DuelRecord) -> Ticket:
        """Undo an expiry. A policy that cannot take delay hears only what the duel cost."""
        refund = np.add(expiry.cost_x, expiry.cost_y) / self._ceiling
        if refund.any():
            self._late_steps["count_waste"](self._state, -refund)
        if ticket.x == NO_ARM or not takes_delay(self.algorithm):
            return ticket._replace(x=NO_ARM)
        self._late_steps["count_pending"](self._state, ticket, 1)
        return ticket

    def _ticket(
        self,
        pair: tuple[str, str] | None,
        context: str | None,
        chances: tuple[float, float] = (0.0, 0.0),
    ) -> Ticket:
        number = self._contexts.get(context, 0)
        x, y = (self._arms[pair[0]], self._arms[pair[1]]) if pair else (NO_ARM, NO_ARM)
        return Ticket(x, y, Context(number, self._features[number]), *chances)

    def _choice(self, ticket: Ticket) -> tuple[Any, ...]:
        return self._state, self._rng, ticket, len(self._names), self._settings.self_duels

    def _end(self, ticket: Ticket, end: DuelRecord, told: bool) -> None:
        spent = np.array([end.cost_x, end.cost_y]) / self._ceiling
        seen, won = np.minimum(spent, float(told)), end.won
        x_won = won == 1
        if told:
            if 0 < won < 1:  # for a policy that takes only wins, every process tosses the same coin
                toss = int(digest(self._seed, end.id), 16)
                x_won = toss % 2 == 1 if won == 0.5 else toss % 2**32 < won * 2**32
            self._learn(self._state, ticket, won, x_won, *seen)
            ticket = ticket._replace(x=NO_ARM)
        self._write_off(self._state, ticket, (spent - seen).sum(axis=0))

    @contextmanager
    def _blamed(self) -> Iterator[None]:
        try:
            yield
        except answers.ContractError as error:
            raise PolicyError(f"{self.algorithm.name} {error}") from None
        except InputError:
            raise
        except Exception as error:
            cause = describe(error, self.algorithm.files)
            raise PolicyError(f"{self.algorithm.name} raised {cause}") from error


@cache
def _compiler(half: Loop, algorithm: Algorithm) -> Compiler:
    return compiler_of(bound_half(half, algorithm), algorithm, half.__name__)
