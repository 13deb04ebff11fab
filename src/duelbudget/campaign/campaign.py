"""A live campaign, as its user holds it. See docs/campaigns.md."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import cycle, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from duelbudget.campaign import inputs, storage
from duelbudget.campaign.exports import Table, duel_table
from duelbudget.campaign.inputs import UNSAID, Amount, checked
from duelbudget.campaign.records import Duel, Status
from duelbudget.campaign.session import Session
from duelbudget.campaign.settings import FIND_BEST, Settings
from duelbudget.engine.late_steps import takes_delay
from duelbudget.support.errors import InputError, suggest

if TYPE_CHECKING:
    import pandas as pd

    from duelbudget.report.recommendation import Recommendation


class Campaign:
    """A policy that chooses real duels, kept in one SQLite file. `create` or `open` gives one.

    Threads and processes may share a campaign. A call that has returned is on the disk, and one
    that raises InputError has changed nothing. A cost or a budget is a number, or with several
    resources a list or a mapping by their names.
    """

    def __init__(self, session: Session) -> None:
        self._session = session

    @classmethod
    def create(
        cls,
        path: str | os.PathLike[str],
        arms: Iterable[str],
        horizon: int | None = None,
        budget: Amount = UNSAID,
        max_cost: Amount = UNSAID,
        policy: str | type | None = None,
        seed: int = 0,
        *,
        fee: Amount = 0,
        votes_per_duel: int = 1,
        serving_budget: Amount | None = None,
        limits: Any = None,
        confidence: float = UNSAID,
        tolerance: float = UNSAID,
        parameters: Mapping[str, Any] | None = None,
        contexts: Sequence[str] | Mapping[str, Sequence[float]] | None = None,
        self_duels: bool = True,
        earlier_votes: Any = None,
        earlier_costs: Any = None,
        expire_after: float | None = None,
        expiry_cost: Amount | None = None,
        seed_of: tuple[str, str, int] | None = None,
        one_off: bool = False,
    ) -> Self:
        """Start a campaign in a new file.

        path: the file, which must be new or empty.
        arms: their names.
        horizon: how many duels may be told. Without one, the campaign is for finding the best.
        budget: what all duels together may cost, with their fees. It is needed, as is `max_cost`.
        max_cost: the most that one arm can cost in one duel. A pending duel reserves twice this.
        policy: a built-in's name, `my_policy.py`, `my_policy.py:MyPolicy`, or a class. The default
            is `find_best`, or `paced_thompson` if there is a horizon.
        seed: fixes the policy's random numbers.
        fee: what each vote costs besides its two arms.
        votes_per_duel: how many votes' fees a pending duel reserves.
        serving_budget, limits, confidence, tolerance: as in `change_goal`.
        parameters: the policy's, by name.
        contexts: their names, or each name's features. `ask` then needs one of them.
        self_duels: False forbids duels of an arm against itself.
        earlier_votes: a path or a DataFrame, or a study's keys for votes with one as `file`.
        earlier_costs: the same for costs, or a cost by arm. Both teach, and spend nothing.
        expire_after: seconds after which `ask` lets a pending duel expire.
        expiry_cost: what each arm of an expired duel is charged. The default is `max_cost`.
        seed_of: an instance, a policy's label and a repetition, for that run's random numbers.
        one_off: True if this process will ask only once or twice, so need not compile the policy.
        """
        from duelbudget.campaign.warm_start import record_earlier_data

        session = Session(path, one_off)
        with session.creating() as log:
            given = {
                "arms": checked(inputs.Names, arms, "arms"),
                "resources": inputs.resource_names(budget, max_cost),
                "horizon": horizon,
                "budget": budget,
                "max_cost": max_cost,
                "fee": fee,
                "votes_per_duel": votes_per_duel,
                "serving_budget": serving_budget,
                "limits": limits,
                "confidence": confidence,
                "tolerance": tolerance,
                "seed": seed,
                "seed_of": seed_of,
                "self_duels": self_duels,
                "expire_after": expire_after,
                "expiry_cost": expiry_cost,
                "policy": FIND_BEST if horizon is None else "paced_thompson",
                "parameters": {},  # they are checked once the policy is loaded
            }
            settings = checked(Settings, inputs.said(given))
            policy = settings.policy if policy is None else policy
            settings = session.policies.switched(settings, policy, parameters)
            for key in {"confidence", "tolerance"} & set(parameters or ()):
                if given[key] not in (UNSAID, getattr(settings, key)):
                    raise InputError(f"`{key}` differs from that in `parameters`. Give it once.")
            log.restart(settings)
            if contexts is not None and (features := inputs.context_features(contexts)):
                log.add_contexts(features)
            algorithm = session.policies.load(settings.policy)
            record_earlier_data(log, earlier_votes, earlier_costs, algorithm)
        return cls(session)

    @classmethod
    def open(
        cls, path: str | os.PathLike[str], *, policy: type | None = None, one_off: bool = False
    ) -> Self:
        """Go on with the campaign in this file. If it names a policy file, `ask` runs that code.

        policy: the class again, if the campaign was created with one.
        one_off: True if this process will ask only once or twice, so need not compile the policy.
        """
        session = Session(path, one_off)
        with session.reading() as log:
            stored = log.settings.policy
            if policy is not None and session.policies.register(policy) != stored:
                raise InputError(f"its policy is {stored}. To change it, use `switch_policy`.")
        return cls(session)

    def ask(self, context: str | None = None, *, key: str | None = None) -> Duel | None:
        """The next duel, or None if it is settled or a limit allows none now; see `status`.

        context: the name of the one that this duel is for, if the campaign has contexts.
        key: your own name for this request. Asking again with it gives the same duel, unless that
            one was cancelled or has expired.
        """
        return self._session.ask(context, key)

    def tell(
        self,
        id: int,
        winner: str | Sequence[str | None] | Mapping[str, str | None] | None = UNSAID,
        cost_x: Amount | None = None,
        cost_y: Amount | None = None,
        *,
        won: bool | None = None,
        group: str | None = None,
        fee: Amount | None = None,
    ) -> bool:
        """Record a duel's outcome, even if it has expired. Return False if that is a repeat.

        id: the duel's.
        winner: an arm's name, or None for a tie. An arm against itself needs none. Several votes
            are a list of those, or a mapping from each voter's name.
        cost_x, cost_y: what each arm cost. Both are needed.
        won: whether x won, in place of `winner`.
        group: a name that votes share if they are not independent, such as their prompt's.
        fee: what each of these votes cost, if not the campaign's `fee`.
        """
        with self._session.writing() as log:
            duel = log.duel(id)
            votes = inputs.votes_cast(duel.duel, winner, won)
            return log.close(duel, votes, cost_x, cost_y, fee, group)

    def add_vote(self, id: int, winner: str | None, voter: str, fee: Amount | None = None) -> bool:
        """Record a further vote on a told duel, for its fee alone. Return False for a repeat."""
        with self._session.writing() as log:
            return log.add_vote(log.duel(id), winner, checked(inputs.Group, voter, "voter"), fee)

    def cancel(self, id: int, cost_x: Amount = 0, cost_y: Amount = 0, fee: Amount = 0) -> bool:
        """Give up a duel, and charge what its arms and any `fee` did cost. Its round is free again.

        Return False if just that was recorded before.
        """
        with self._session.writing() as log:
            return log.close(log.duel(id), [], cost_x, cost_y, fee, None)

    def run(
        self,
        judge: Callable[[Duel], Any],
        workers: int = 4,
        *,
        max_duels: int | None = None,
        contexts: Iterable[str] | None = None,
        resume: bool = True,
        progress: bool = True,
    ) -> Status:
        """Ask, call `judge` and tell, until the campaign ends. Return its status then.

        If the judge raises, or on Ctrl-C, the calls under way are finished and told before the
        exception goes on. A duel without an outcome stays pending.

        judge: a function of a Duel, which may be `async`. It returns (winner, cost_x, cost_y), or
            a mapping of `tell`'s keywords, or one of `cancel`'s with `"cancel": True`.
        workers: how many calls may be under way, each in a thread. With 1, or with a policy that
            cannot take delay, the judge is called in this thread.
        max_duels: return after so many calls.
        contexts: one for each duel, until they run out. The default is all of them in turn.
        resume: whether to begin with the pending duels. Give False if others are judging those.
        progress: whether to show the duels and the spend on standard error.
        """
        from duelbudget.campaign.judging import Judging

        with self._session.reading() as log:
            if isinstance(contexts, str) or not isinstance(contexts, Iterable | None):
                raise InputError("`contexts` must list a context for each duel.")
            workers = checked(inputs.Several, workers, "workers")
            if not takes_delay(self._session.policies.load(log.settings.policy)):
                workers = 1
            judging = Judging(self, judge, workers, max_duels, progress)
            resumed = self.pending() if checked(inputs.Flag, resume, "resume") else []
            # The turns go on from the last duel, or short runs would never reach the later ones.
            names: list[str | None] = [*log.contexts] or [None]
            in_turn = islice(cycle(names), len(log.duels) % len(names), None)
        return judging.run(resumed, in_turn if contexts is None else contexts)

    def expire(self, older_than: float, cost: Amount | None = None) -> list[Duel]:
        """Give up the duels that have been pending for `older_than` seconds, and return them.

        cost: what each of their arms is charged. The default is the campaign's `expiry_cost`.
        """
        with self._session.writing() as log:
            seconds = checked(inputs.Number, older_than, "older_than")
            return [record.duel for record in log.expire(seconds, cost)]

    def add_arm(self, arm: str) -> None:
        """Add an arm by name, or bring back a retired one with all its votes."""
        with self._session.writing() as log:
            settings, name = log.settings, checked(inputs.Text, arm, "arm")
            new = [] if name in settings.arms else [checked(inputs.Name, arm, "arm")]
            retired = [each for each in settings.retired if each != name]
            log.change(settings.replace(arms=settings.arms + new, retired=retired))

    def retire_arm(self, arm: str) -> None:
        """Give this arm no more duels. Its pending ones can still be told, and its votes stay."""
        with self._session.writing() as log:
            settings, name = log.settings, checked(inputs.Text, arm, "arm")
            if name not in settings.arms:
                raise InputError(f"there is no arm {name!r}. {suggest(name, settings.active)}")
            if name not in settings.retired:
                log.change(settings.replace(retired=[*settings.retired, name]))

    def add_context(self, context: str, features: Sequence[float] = ()) -> None:
        """Add a context by name, with as many features as the others have."""
        with self._session.writing() as log:
            name = checked(inputs.Text, context, "context")
            row = checked(inputs.Features, features, "features")
            if name not in log.contexts:
                log.add_contexts({checked(inputs.Name, name, "context"): row})
            elif (known := log.contexts[name]) != row:
                raise InputError(f"context {name!r} has the features {known}. Choose another name.")

    def raise_budget(self, budget: Amount | None = None, horizon: int | None = None) -> None:
        """Set a higher `budget`, a higher `horizon`, or both. Each is the new total."""
        with self._session.writing() as log:
            log.change(log.settings.raised(budget, horizon))

    def change_goal(
        self,
        *,
        serving_budget: Amount | None = UNSAID,
        limits: Any = UNSAID,
        confidence: float = UNSAID,
        tolerance: float = UNSAID,
    ) -> None:
        """Change what the answer must keep to, or how sure it must be. What is left out stays.

        serving_budget: the mean cost of one call of the recommended mix. None removes it.
        limits: on percentiles of a call's cost, such as [{"percentile": 95, "at_most": 8}].
        confidence, tolerance: it is settled once no mix is better by more than `tolerance`, that
            surely. They start at 0.95 and 0.02.
        """
        with self._session.writing() as log:
            settings = log.settings.replace(serving_budget=serving_budget, limits=limits)
            log.change(settings.replace(confidence=confidence, tolerance=tolerance))

    def switch_policy(
        self, policy: str | type, parameters: Mapping[str, Any] | None = None
    ) -> None:
        """Go on with another `policy` or other `parameters`, which learn from every duel so far."""
        with self._session.writing() as log:
            log.restart(self._session.policies.switched(log.settings, policy, parameters))

    def status(self) -> Status:
        """Whether a duel can be given, how many there have been, and what is spent and left."""
        return self._session.status()

    def pending(self) -> list[Duel]:
        """The duels that await an outcome, oldest first."""
        with self._session.reading() as log:
            return [record.duel for record in log.pending.values()]

    def votes(self) -> "pd.DataFrame":
        """A row for each vote, with `id`, `x`, `y`, `winner` and costs, as a study reads them."""
        return self._frame(everything=False)

    def duels(self) -> "pd.DataFrame":
        """Every duel that was given, with its `state`, its times and its chances at the draw."""
        return self._frame(everything=True)

    def recommend(self, budget_per_round: Amount | None = None) -> "Recommendation":
        """The mix to use and how sure that is, from all votes and costs so far, earlier ones too.

        budget_per_round: what two calls of the mix may cost. The default is twice the serving
            budget, or else the budget over the horizon, or else no limit.
        """
        return self._session.recommend(budget_per_round)

    def policy_answer(self) -> dict[str, float]:
        """The shares that the policy's own `recommend` named when it stopped, or names now."""
        return self._session.policy_answer()

    def report(self, to: str | os.PathLike[str] | None = None) -> Path:
        """Write the page of its answer, and return its path. The default is beside the campaign."""
        from duelbudget.campaign.page import write_page

        return write_page(self._session, to)

    def backup(self, to: str | os.PathLike[str]) -> None:
        """Write a whole copy to a new file, even while others use the campaign."""
        with self._session.reading() as log:
            target = Path(checked(inputs.Location, to, "to")).resolve()
            storage.write_new(target, storage.image(log.events)[0])

    def close(self) -> None:
        """Free its memory and leave one file. Any later call reads that again."""
        self._session.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Campaign {self._session.label}>"

    def _table(self, everything: bool) -> Table:
        with self._session.reading() as log:
            return duel_table(log, everything)

    def _frame(self, everything: bool) -> "pd.DataFrame":
        import pandas as pd

        columns, rows = self._table(everything)
        numbers = {name: float for name in columns if name.startswith(("cost_", "chance_"))}
        return pd.DataFrame(rows, columns=columns).astype({"id": int, **numbers})
