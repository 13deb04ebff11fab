"""A policy's optional steps for outcomes that come late. docs/delay.md describes each."""

from typing import Any

from duelbudget.engine.algorithms import Algorithm
from duelbudget.model.contract import kernel


def takes_delay(algorithm: Algorithm) -> bool:
    return bool(getattr(algorithm.code, "TAKES_DELAY", True))


def late_steps(algorithm: Algorithm) -> dict[str, Any]:
    """The four steps by name, and UPDATES_LATE, without which an outcome goes to `update`."""
    steps: dict[str, Any] = dict.fromkeys(("count_pending", "update_late", "count_waste"), no_step)
    steps["draw_chances"] = _certain_chances
    own = {name: algorithm.step(name) for name in steps if hasattr(algorithm.code, name)}
    return steps | own | {"UPDATES_LATE": "update_late" in own}


@kernel
def no_step(*arguments: Any) -> None:
    """Stands in for a step that the policy lacks."""


@kernel
def _certain_chances(*arguments: Any) -> tuple[float, float]:
    return 1.0, 1.0
