"""Objectives of the user's own: `my_score.py:score`, a function from a matrix to arms' scores."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from duelbudget.model.objectives import OBJECTIVES, short_name
from duelbudget.model.preferences import Preferences
from duelbudget.study.document import Document, within
from duelbudget.study.inputs import Inputs
from duelbudget.study.own_outputs import UserFunction
from duelbudget.support.arrays import Floats
from duelbudget.support.errors import InputError, suggest

SCALES = 1e-6, 1e9  # of the highest score. Beyond them the solver's tolerances decide OPT


def objectives_identity(names: Sequence[str], inputs: Inputs) -> list[Any]:
    """What identifies each objective in a key. A user's own files become inputs of the study."""
    found: list[Any] = []
    for index, name in enumerate(names):
        with within("objectives", index):
            if name in names[:index]:
                raise InputError(f"{name!r} is listed twice. Keep one.")
            if name in OBJECTIVES or name in inputs.document.objects:
                found.append(name)
            elif ".py:" in name:
                found.append([name, inputs.function(name).code.fingerprint])
            else:
                raise InputError(
                    f"unknown objective {name!r}. {suggest(name, OBJECTIVES)} "
                    "Your own is written my_score.py:score."
                )
            for other in names[:index]:
                if short_name(other).casefold() == short_name(name).casefold():
                    raise InputError(
                        f"{other!r} and {name!r} would be shown alike. Rename your function."
                    )
    return found


def own_scores(
    preferences: Preferences, names: Sequence[str], document: Document, instance: str
) -> dict[str, Any]:
    """The fields of `Preferences` that keep them, so that no later step needs the user's code."""
    own, scores = tuple(name for name in names if name not in OBJECTIVES), []
    for name in own:
        with document.at("objectives", names.index(name)):
            score = document.objects.get(name)
            score = score or UserFunction(name, document.path.parent).call_without_reads
            place = f"on {instance!r}, {name}"
            scores.append([_checked(score(p.copy()), len(p), place) for p in preferences.matrices])
            if (highest := np.max(scores[-1])) and not SCALES[0] <= highest <= SCALES[1]:
                raise InputError(
                    f"{place} has a highest score of {highest:g}, which the solver cannot work "
                    "with. Multiply the scores by a constant that brings it nearer to 1."
                )
    return {"own_objectives": own, "own_scores": np.array(scores)} if own else {}


def _checked(returned: Any, arms: int, place: str) -> Floats:
    advice = f"Return one finite number for each of the {arms:,} arms."
    try:
        scores = np.asarray(returned, dtype=np.float64)
    except (TypeError, ValueError):
        raise InputError(f"{place} returned {returned!r:.60}. {advice}") from None
    if scores.shape != (arms,):
        found = f"an array of shape {scores.shape}" if scores.ndim else repr(returned)
        raise InputError(f"{place} returned {found}. {advice}")
    if not np.isfinite(scores).all():
        raise InputError(f"{place} gave a score of {scores[~np.isfinite(scores)][0]}. {advice}")
    if scores.min() < 0:
        raise InputError(
            f"{place} gave a score of {scores.min():g}. A duel that is not played earns 0, so "
            "running out of budget would pay. Add a constant that makes every score 0 or more."
        )
    return scores
