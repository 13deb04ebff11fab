"""The simulator: it sets up a policy's runs on one problem, and says where any of them fails."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from numpy.random import SFC64, Generator, SeedSequence

from duelbudget.engine import answers
from duelbudget.engine.algorithms import Algorithm
from duelbudget.engine.compiler import Loop, compiled_loop, interpreted_loop, jit_is_disabled
from duelbudget.engine.cost_draws import CostDraws, cost_draws
from duelbudget.engine.environment import Environment, new_environment
from duelbudget.engine.history import History, new_history
from duelbudget.engine.late_steps import takes_delay
from duelbudget.engine.ledger import Ledger, new_ledger
from duelbudget.engine.loop import DONE, OUT_OF_RANGE, OVER, POSITION, ROUNDS, Record, X, Y
from duelbudget.engine.rewards import Rewards, new_rewards
from duelbudget.engine.user_code import describe
from duelbudget.model.contract import ContextSpace, Optima
from duelbudget.model.problem import Problem
from duelbudget.support.arrays import Floats, Ints
from duelbudget.support.errors import InputError, PolicyError
from duelbudget.support.fingerprint import digest

# The study's seed, then names: the instance's, the policy's, and what the runs are for.
Seed = tuple[int, *tuple[str, ...]]


def random_streams(seed: Seed, repetition: int) -> tuple[Generator, Generator]:
    """The policy's random numbers in one repetition, and the environment's."""
    entropy = int(digest(*seed), 16)
    policy_rng, world_rng = (
        Generator(SFC64(SeedSequence(entropy, spawn_key=(repetition, stream))))
        for stream in range(2)
    )
    return policy_rng, world_rng


class Run(NamedTuple):
    """One repetition under way: its number, and then the arguments of the duel loop."""

    repetition: int
    state: Any
    environment: Environment
    costs: CostDraws
    rewards: Rewards
    ledger: Ledger
    history: History
    record: Record
    checkpoints: Ints
    rng: Generator
    world_rng: Generator


class Simulator:
    """One policy on one problem. A repetition depends only on `seed` and its own number."""

    def __init__(
        self,
        problem: Problem,
        algorithm: Algorithm,
        parameters: Mapping[str, Any],
        optima: Optima,
        seed: Seed,
        interpret: bool = False,
    ) -> None:
        self.problem, self.algorithm, self._seed = problem, algorithm, seed
        if problem.is_delayed and not takes_delay(algorithm):
            raise InputError(f"{algorithm.name} needs each outcome before it chooses again.")
        self._environment = new_environment(problem)
        self._costs = cost_draws(problem.costs.by_situation(len(problem.weights)))
        self._rewards = new_rewards(problem)
        # Only the late steps can take a tie, and the other loop is faster without a verdict.
        is_late = problem.is_delayed or bool(problem.ties or problem.first_side_bias)
        self._variant = algorithm, self._rewards.from_plays and algorithm.has_plain_loop, is_late
        self._loop: Loop | None = None
        if interpret or not algorithm.compiled or jit_is_disabled():
            self._loop = interpreted_loop(*self._variant)
        amounts = problem.costs.ceiling, problem.budget, problem.fee, problem.serving_budget
        setting = algorithm.setting(len(problem.arms), problem.horizon, *amounts)
        contexts = ContextSpace(*self._environment.features.shape)
        try:
            self._start = algorithm.starter(setting, parameters, optima, contexts)
        except InputError:
            raise
        except Exception as error:
            cause = describe(error, algorithm.files)
            raise PolicyError(f"{algorithm.name} raised {cause}") from error

    def start_run(self, repetition: int, checkpoints: Ints) -> Run:
        problem, resources = self.problem, len(self.problem.budget)
        streams = random_streams(self._seed, repetition)
        record = Record(
            reward=np.zeros((len(checkpoints), len(problem.objectives))),
            spend=np.zeros((len(checkpoints), resources)),
            plays=np.zeros(len(problem.arms), dtype=np.int64),
            position=np.zeros(len(POSITION), dtype=np.int64),
            costs=np.zeros((2, resources)),
            logged=np.zeros((0, 0)),
        )
        overspend_counts = problem.stopping == "after_overspend"
        ledger = new_ledger(problem.budget, problem.costs.ceiling, problem.fee, overspend_counts)
        try:
            state = self._start(streams[0])
        except Exception as error:
            raise self.failure(repetition, 1, error) from error
        # A compiled policy is handed the features themselves, and might write to them.
        environment = _with_copies(self._environment, "features")
        rewards = _with_copies(self._rewards, "earned", "lost_digits", "margins")
        history = new_history(problem, min(problem.delay + problem.batch, problem.horizon))
        parts = environment, self._costs, rewards, ledger, history, record
        return Run(repetition, state, *parts, checkpoints, *streams)

    def loop_for(self, run: Run) -> Loop:
        """The duel loop, compiled if need be. A user's state may have other types in each run."""
        loop = self._loop or compiled_loop(*self._variant)(run[1:])
        if self.algorithm.built_in:
            self._loop = loop
        return loop

    def advance(self, run: Run, loop: Loop | None = None) -> bool:
        """Play up to the run's last checkpoint. Return whether the policy stopped on the way."""
        position, has_stopped, refitted_at = run.record.position, False, -1
        with self._blamed(run):
            loop = loop or self.loop_for(run)
            while (ending := loop(*run[1:])) != DONE:
                if ending == OUT_OF_RANGE:
                    raise answers.ContractError(
                        f"chose arms ({position[X]}, {position[Y]}). `select` must return two arms "
                        f"from 0 to {len(self.problem.arms) - 1}."
                    )
                if refitted_at == position[ROUNDS]:
                    raise answers.ContractError("gave no duel, although `refit` said to go on.")
                position[OVER] = has_stopped = answers.stops(self.algorithm, run.state)
                refitted_at = position[ROUNDS]
        return has_stopped

    def answer(self, run: Run) -> Floats:
        with self._blamed(run):
            return answers.answer(self.algorithm, run.state, len(self.problem.arms))

    @contextmanager
    def _blamed(self, run: Run) -> Iterator[None]:
        try:
            yield
        except PolicyError:
            raise
        except Exception as error:
            raise self.failure(run.repetition, run.record.position[ROUNDS] + 1, error) from error

    def dry_run(self) -> None:
        """Raise what would stop a run before its first round, a user's compile error included."""
        run = self.start_run(0, np.zeros(1, dtype=np.int64))
        if not self.algorithm.built_in:
            self.advance(run)

    def failure(self, repetition: int, number: int, fault: Exception | str) -> PolicyError:
        """The error for what the policy raised, or did, in the round of this number."""
        if isinstance(fault, Exception) and not isinstance(fault, answers.ContractError):
            fault = f"raised {describe(fault, self.algorithm.files)}"
        return PolicyError(
            f"{self.algorithm.name}, in round {number} of repetition {repetition} "
            f"with seed {self._seed[0]}, {fault}"
        )


def _with_copies(shared: Any, *arrays: str) -> Any:
    """A named tuple whose arrays of these names one run may change."""
    return shared._replace(**{name: getattr(shared, name).copy() for name in arrays})
