"""What each run of a policy that names an answer is measured by."""

import numpy as np
from numpy.typing import ArrayLike

from duelbudget.model.runs import Runs
from duelbudget.study.design import Experiment
from duelbudget.support.arrays import Floats
from duelbudget.votes.identification.stopping import TOLERANCE

MEASURES = {
    "error_rate": "error rate",
    "simple_regret": "simple regret",
    "share_stopped": "share of runs that stopped",
    "rounds_to_stop": "rounds to stop",
    "cost_to_stop": "cost to stop",
}
TUNABLE = tuple(name for name in MEASURES if name != "share_stopped")  # less is better


def tolerance_of(experiment: Experiment) -> float:
    """The policy's own `tolerance`, if it is given one."""
    given = experiment.parameters.get("tolerance")
    return float(given) if isinstance(given, int | float) else TOLERANCE


def outcomes(runs: Runs, tolerance: float) -> dict[str, Floats]:
    """By measure and run. A run that did not stop counts the rounds and cost that it had.

    `cost_to_stop` is the first resource's, and the others' follow with their numbers from 1.
    """
    is_wrong = (runs.simple_regret > tolerance + 1e-12) | runs.over_budget
    found: dict[str, ArrayLike] = {"error_rate": is_wrong, "simple_regret": runs.simple_regret}
    found |= {"share_stopped": runs.stopped, "rounds_to_stop": runs.rounds}
    found |= {cost_measure(number): spent for number, spent in enumerate(runs.spend[:, -1].T)}
    return {measure: np.asarray(values, float) for measure, values in found.items()}


def cost_measure(resource: int) -> str:
    return f"cost_to_stop_{resource}" if resource else "cost_to_stop"
