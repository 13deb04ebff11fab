"""A campaign's duels, contexts and spend, as its events leave them. No policy is needed here."""

import re
import time
from collections import defaultdict, deque
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from duelbudget.campaign import inputs
from duelbudget.campaign.events import (
    AddedVote,
    DuelRecord,
    EarlierData,
    Event,
    NewContexts,
    Verdict,
)
from duelbudget.campaign.inputs import Group, Text, checked
from duelbudget.campaign.records import Status
from duelbudget.campaign.settings import Settings
from duelbudget.engine.ledger import ROUNDING, Ledger, charge, new_ledger, short_of_reserve
from duelbudget.support import limits
from duelbudget.support.errors import InputError, suggest

MOST_SUGGESTED = 1_000
ENDINGS = {
    "settled": "the answer is settled",
    "infeasible": "no mix can keep the limits, so loosen one with `change_goal` or add an arm",
    "stopped": "the policy has stopped, and `policy_answer` gives its answer",
}
OVERSPENT = "That is recorded in full, and the spend may now pass the budget."


class DuelLog:
    """Only `record` changes it, so replaying the events gives the same log in every process."""

    settings: Settings
    _ledger: Ledger

    def __init__(self) -> None:
        self.events: list[Event] = []
        self.warnings: list[str] = []  # for the user, once the new events are on the disk
        self.settings_event = 0  # the number of the latest settings among the events, from 1
        self.duels: dict[int, DuelRecord] = {}  # as they stand, with any added votes
        self.expiries: dict[int, DuelRecord] = {}  # even of duels that have since ended again
        self._as_written: dict[int, DuelRecord] = {}  # without added votes
        self.by_state: dict[str, dict[int, DuelRecord]] = defaultdict(dict)
        self.pending = self.by_state["pending"]
        self.several_votes = False  # whether any duel has several, or names its voter
        self.contexts: dict[str, list[float]] = {}
        self.earlier = EarlierData()
        self.verdict = Verdict(0, "unsettled")  # the latest, under these settings
        self.is_checked = False  # whether the verdict saw every event
        self.was_just_checked = False  # whether no duel has been given since the verdict
        self._has_changed = False  # whether new settings call for another verdict
        # By context, the pairs that the check would ask next. They go before the policy's choice.
        self.planned: dict[str | None, deque[tuple[str, str]]] = defaultdict(deque)
        self._by_key: dict[str | None, int] = {}

    def record(self, event: Event) -> None:
        self.events.append(event)
        self.is_checked = False
        match event:
            case DuelRecord():
                self._as_written[event.id] = event
                self._update(event)
                if event.state == "expired":
                    self.expiries[event.id] = event
                elif event.state == "pending":
                    self._by_key[event.key], self.was_just_checked = event.id, False
                    if (pairs := self.planned[event.context]) and pairs[0] == (event.x, event.y):
                        pairs.popleft()
            case AddedVote():
                duel = self.duels[event.id]
                votes = [*duel.votes, [event.won, event.voter]]
                self._update(replace(duel, votes=votes, fee=np.add(duel.fee, event.fee).tolist()))
            case Verdict():
                self.verdict, self.was_just_checked, self._has_changed = event, True, False
                self.is_checked = all(type(each) is Verdict for each in self.events[event.seen :])
                self.planned.clear()
                for x, y, context in event.pairs:
                    self.planned[context].append((x, y))
            case NewContexts():
                self.contexts |= event.features
            case EarlierData():
                self.earlier = event
            case Settings():
                if not self.settings_event:
                    self._ledger = new_ledger(np.array(event.budget), np.array(event.max_cost))
                self._ledger.budget[:] = event.budget
                self.settings, self.settings_event = event, len(self.events)
                self._has_changed |= bool(self.duels) or self.verdict.state in ENDINGS
                self.verdict = Verdict(len(self.events) - 1, "unsettled")
                self.planned.clear()

    def restart(self, settings: Settings) -> None:
        """Record settings, under which the policy will start afresh."""
        retired, rounds, spend = set(settings.retired), 0, np.zeros(len(settings.resources))
        for duel in self.duels.values():
            if duel.x in retired or duel.y in retired:
                rounds += not duel.was_given_up
                spend += duel.spend or 0
        taken = {"retired_rounds": rounds, "retired_spend": spend.tolist()}
        self.record(settings.replace(at=time.time(), **taken))

    def change(self, settings: Settings) -> None:
        """A change that is repeated records nothing."""
        if settings.model_dump() != self.settings.model_dump():
            self.restart(settings)

    def add_contexts(self, features: dict[str, list[float]]) -> None:
        """The policy's room for contexts doubles when it is full, so it seldom starts again."""
        if self.duels and not self.contexts:
            raise InputError("its duels have no contexts, so none can be added. Start another.")
        dimensions = len(next(iter((self.contexts or features).values())))
        for name, row in features.items():
            if len(row) != dimensions:
                raise InputError(
                    f"context {name!r} has {len(row)} feature(s), and the first has {dimensions}. "
                    "Give every context as many."
                )
        count, room = len(self.contexts) + len(features), self.settings.context_room
        if count > limits.CONTEXTS:
            raise InputError(f"a campaign can have {limits.CONTEXTS:,} contexts. Merge some.")
        self.record(NewContexts(features))
        # A policy that has started has passed over any earlier votes and costs in these contexts.
        warm = {vote[2] for vote in self.earlier.votes} | {cost[1] for cost in self.earlier.costs}
        if count > room or not warm.isdisjoint(features):
            room = room if count <= room else min(max(count, 2 * room), limits.CONTEXTS)
            self.restart(self.settings.replace(context_room=room, dimensions=dimensions))

    def context(self, given: Any) -> str | None:
        """The name of the context that `ask` was given."""
        name: str | None = checked(Text | None, given, "context")
        if name in self.contexts or (name is None and not self.contexts):
            return name
        if not self.contexts:
            raise InputError("it has no contexts. Leave out `context`, or create it with some.")
        advice = suggest(name or "", islice(self.contexts, MOST_SUGGESTED))
        if name is None:
            raise InputError(f"it has contexts, so `ask` needs a `context`. {advice}")
        raise InputError(f"there is no context {name!r}. {advice} A new one needs `add_context`.")

    def duel(self, id: Any) -> DuelRecord:
        """An id may have come back through a form or a spreadsheet, as "7" or 7.0."""
        digits = re.fullmatch(r"([0-9]{1,18})(\.0)?", str(id))
        if digits and (found := self.duels.get(int(digits[1]))):
            return found
        known = f"Ids run from 1 to {len(self.duels)}." if self.duels else "None was asked for."
        raise InputError(f"there is no duel with the id {id!r:.60}. {known}")

    def duel_with_key(self, key: str, context: str | None) -> DuelRecord | None:
        """A duel that was given up frees its key, as it does its round."""
        if key not in self._by_key or (duel := self.duels[self._by_key[key]]).was_given_up:
            return None
        if duel.context != context:
            raise InputError(
                f"the key {key!r} was used for duel {duel.id}, in context {duel.context!r}. "
                "Give each request a key of its own."
            )
        return duel

    def close(
        self, duel: DuelRecord, votes: list[Any], cost_x: Any, cost_y: Any, fee: Any, group: Any
    ) -> bool:
        """Tell a duel, or cancel it if there are no votes. Return False for a repeat."""
        settings, before = self.settings, self._as_written[duel.id]
        paid = len(votes) if votes else 1
        if votes and duel.x == duel.y:  # no voter is asked, so it is one vote and has no fee
            votes, paid = [[votes[0][0], None]], 0
        ended = replace(
            duel,
            state="told" if votes else "cancelled",
            votes=votes,
            cost_x=settings.amount(cost_x, "cost_x"),
            cost_y=settings.amount(cost_y, "cost_y"),
            fee=settings.fee_for(paid, fee),
            group=checked(Group | None, group, "group"),
            closed_at=time.time(),
        )
        if before == ended:
            return False
        if before.state in ("told", "cancelled"):
            hint = " A further vote needs `add_vote`." if before.votes and votes else ""
            raise InputError(
                f"duel {duel.id} was already {before.outcome()}, so it cannot be "
                f"{ended.outcome()}. Nothing was changed.{hint}"
            )
        self.record(ended)
        dearer = map(max, ended.cost_x, ended.cost_y)
        for resource, cost, most in zip(settings.resources, dearer, settings.max_cost, strict=True):
            if cost > most * (1 + ROUNDING):
                self.warnings.append(
                    f"an arm of duel {duel.id} took {cost:.15g} of {resource!r}, above its "
                    f"max_cost of {most:.15g}. {OVERSPENT}"
                )
        if before.state == "expired" or (ended.fee > settings.duel_fee).any():
            self._warn_if_overspent(duel)
        return True

    def add_vote(self, duel: DuelRecord, winner: Any, voter: str, fee: Any) -> bool:
        """Return False for a repeat."""
        if duel.state != "told":
            raise InputError(f"duel {duel.id} has not been told. Its first vote goes to `tell`.")
        if duel.x == duel.y:
            raise InputError(f"duel {duel.id} sets an arm against itself, so it takes no vote.")
        won, paid = inputs.share_won(duel.duel, winner), self.settings.fee_for(1, fee)
        if [won, voter] in duel.votes:
            return False
        if any(voter == other for _, other in duel.votes):
            raise InputError(
                f"{voter!r} already voted otherwise on duel {duel.id}. Nothing was changed."
            )
        self.record(AddedVote(duel.id, won, voter, paid))
        if any(paid):
            self._warn_if_overspent(duel)
        return True

    def expire(self, older_than: float, cost: Any = None) -> list[DuelRecord]:
        each, now = self.settings.expiry_charge(cost, "cost"), time.time()
        overdue = [duel for duel in self.pending.values() if duel.asked_at <= now - older_than]
        charges: dict[str, Any] = {"cost_x": each, "cost_y": each, "fee": [0.0] * len(each)}
        for duel in overdue:
            self.record(replace(duel, state="expired", closed_at=now, **charges))
        return overdue

    @property
    def needs_check(self) -> bool:
        """Whether to ask the recommendation, apart from the checks at the ends of stages.

        Any later event may undo an ending, and new settings or the last vote may bring one.
        """
        if not self.settings.settles or self.is_checked:
            return False
        has_run_out = not self.pending and self._shortage() is not None
        return self.verdict.state in ENDINGS or self._has_changed or has_run_out

    def obstacle(self) -> str | None:
        """Why no duel can be given now, if that is so."""
        shortage = self._shortage()
        if shortage and self.settings.settles:
            shortage += ", and it is unsettled"
        return ENDINGS.get(self.verdict.state, shortage)

    def status(self) -> Status:
        settings, spent, reason = self.settings, self._ledger.spent, self.obstacle()
        reserved = len(self.pending) * (2 * np.array(settings.max_cost) + settings.duel_fee)

        def by_resource(amounts: Any) -> dict[str, float]:
            return dict(zip(settings.resources, map(float, amounts), strict=True))

        return Status(
            state="open" if reason is None else "waiting" if self.pending else "finished",
            reason=reason,
            settled=self.verdict.state == "settled" if settings.settles else None,
            horizon=settings.horizon,
            told=len(self.by_state["told"]),
            pending=len(self.pending),
            cancelled=len(self.by_state["cancelled"]),
            expired=len(self.by_state["expired"]),
            budget=by_resource(settings.budget),
            spent=by_resource(spent),
            reserved=by_resource(reserved),
            left=by_resource(settings.budget - spent - reserved),
            max_cost=by_resource(settings.max_cost),
            arms=settings.active,
            retired=list(settings.retired),
            policy=settings.policy,
        )

    def _update(self, duel: DuelRecord) -> None:
        """Put a duel in the place of its last record, whose charge is refunded."""
        if before := self.duels.get(duel.id):
            del self.by_state[before.state][duel.id]
            self._charge(before, -1)
        self.duels[duel.id] = self.by_state[duel.state][duel.id] = duel
        self._charge(duel, 1)
        if duel.votes and (len(duel.votes) > 1 or duel.votes[0][1]):
            self.several_votes = True

    def _charge(self, duel: DuelRecord, sign: int) -> None:
        if duel.state != "pending":
            charge(self._ledger, sign * np.array(duel.spend), np.zeros(len(duel.fee)))

    def _warn_if_overspent(self, duel: DuelRecord) -> None:
        if resource := self._short_of(len(self.pending)):
            self.warnings.append(
                f"duel {duel.id} took more of {resource!r} than was reserved for it. {OVERSPENT}"
            )

    def _shortage(self) -> str | None:
        horizon = self.settings.horizon
        if horizon and len(self.by_state["told"]) + len(self.pending) >= horizon:
            return f"all {horizon:,} duels of the horizon have been given"
        short = self._short_of(len(self.pending) + 1)
        return short and f"the budget for {short!r} cannot cover another duel"

    def _short_of(self, duels: int) -> str | None:
        """A resource whose budget cannot reserve so many duels."""
        short = short_of_reserve(self._ledger._replace(fee=self.settings.duel_fee), duels)
        return None if short is None else self.settings.resources[short]
