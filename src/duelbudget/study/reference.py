"""Published curves to compare with: reward as a mean and standard deviation, or mean regret."""

import math
from pathlib import Path
from typing import NamedTuple

from duelbudget.model.runs import checkpoint_rounds
from duelbudget.readers.tabular.formats import read_records
from duelbudget.study.design import Design
from duelbudget.support.errors import InputError, KeyedError, listing

CURVE = "instance", "policy", "round"
MEASURES = {"reward": ("reward_mean", "reward_sd"), "regret": ("regret_mean",)}
PUBLISHED_RUNS = 50
EXPECTED = (
    "expected comma-separated values under the header instance,policy,round,reward_mean,reward_sd "
    "or instance,policy,round,regret_mean, with numbers such as 1200.5 from `round` on."
)


class Published(NamedTuple):
    instance: str
    policy: str
    round: int
    mean: float
    sd: float  # NaN for regret
    repetitions: int
    measure: str
    objective: str


def read_reference(design: Design) -> list[Published]:
    if not design.study["reference"]:
        return []
    path, points = Path(design.path).parent / design.study["reference"], []
    for measure, columns in MEASURES.items():
        rows = read_records(path, [*CURVE, *columns], optional=["repetitions", "objective"])
        for number, row in rows or ():
            try:
                points.append(_point(row, measure))
            except ValueError:
                found = f"It holds {listing(row.values())}."
                raise InputError(f"{path}, line {number}: {EXPECTED} {found}") from None
            if (objective := points[-1].objective) not in design.objectives:
                raise InputError(
                    f"{path}, line {number}: add {objective!r} to `objectives`, or name one of "
                    f"{listing(design.objectives)} in a column `objective`."
                )
        if rows is not None:
            return points
    raise InputError(f"{path}, line 1: {EXPECTED}")


def _point(row: dict[str, str], measure: str) -> Published:
    numbers = [float(row[column]) for column in MEASURES[measure]]
    at, runs = float(row["round"]), float(row.get("repetitions") or PUBLISHED_RUNS)
    if runs < 1 or not (at.is_integer() and runs.is_integer() and math.isfinite(sum(numbers))):
        raise ValueError
    mean, sd, *_ = *numbers, math.nan
    where = row["instance"], row["policy"], int(at)
    return Published(*where, mean, sd, int(runs), measure, row.get("objective") or "condorcet")


def check_reference(design: Design, points: list[Published]) -> None:
    """Refuse points that no run of the study could be compared with."""
    unswept = (each for each in design.scored() if not design.point_of(each))
    experiments = {(design.problem_of(each).instance, each.policy): each for each in unswept}
    matched = [(point, experiments[point[:2]]) for point in points if point[:2] in experiments]
    if not matched:
        message = "it names no instance and policy of this study. Use the same labels in both."
        raise KeyedError("reference", message)
    for point, experiment in matched:
        horizon = design.problem_of(experiment).horizon
        found = f"the reference has round {point.round} of {point.instance!r}"
        if not 1 <= point.round <= horizon:
            advice = "Remove that row, or raise `horizon`."
            raise KeyedError(
                "reference", f"{found}, whose rounds run from 1 to {horizon}. {advice}"
            )
        if point.round not in checkpoint_rounds(
            horizon, experiment.rounds or experiment.checkpoints
        ):
            advice = "Choose checkpoints that include it."
            raise KeyedError("checkpoints", f"{found}, which is not kept. {advice}")
