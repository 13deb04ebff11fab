"""From the policy that a campaign is given to the name that its file stores, and back."""

import json
import os
from pathlib import Path
from typing import Any

from duelbudget.campaign.inputs import Location, checked, explained
from duelbudget.campaign.settings import FIND_BEST, Settings
from duelbudget.engine.algorithms import Algorithm, load_algorithm, load_from_memory
from duelbudget.support.errors import InputError
from duelbudget.votes.identification.stopping import Goal

CLASS = "class "  # begins the stored name of a policy that was given as a class


class PolicyLoader:
    """A user's file is stored by its path from the campaign's folder, so both can move together."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._classes: dict[str, type] = {}

    def register(self, policy: Any) -> str:
        """The name to store, by which `load` finds it."""
        if isinstance(policy, type):
            self._classes[policy.__qualname__] = policy
            return CLASS + policy.__qualname__
        name: str = checked(Location, policy, "policy")
        if not (file := _file_of(name)):
            return name
        return os.path.relpath(Path(file).resolve(), self._folder) + name.removeprefix(file)

    def load(self, name: str) -> Algorithm:
        if name.startswith(CLASS):
            own = name.removeprefix(CLASS)
            if own not in self._classes:
                raise InputError(
                    f"its policy is the class {own}, which a file cannot hold. Pass it again, as "
                    f"Campaign.open(path, policy={own})."
                )
            return load_from_memory(own, self._classes[own])
        if (file := _file_of(name)) and not (self._folder / file).is_file():
            raise InputError(
                f"there is no policy file {(self._folder / file).resolve()}. Check the path. If "
                "the file is gone, put it back or use `switch_policy`."
            )
        algorithm = load_algorithm(name, self._folder)
        if algorithm.is_oracle:
            raise InputError(f"{name} must be told the true preferences. Choose one that learns.")
        return algorithm

    def switched(self, settings: Settings, policy: Any, parameters: Any) -> Settings:
        """`find_best` and the recommendation have one goal, whichever of them is given it."""
        algorithm = self.load(name := self.register(policy))
        if settings.horizon is None and not algorithm.answers:
            raise InputError(
                f"{algorithm.name} cannot stop by itself, and paces its duels over a `horizon`. "
                f"Create the campaign with one, or use {FIND_BEST}, which stops once it is sure."
            )
        own = _checked_parameters(algorithm, parameters)
        goal = {key: own.pop(key) for key in Goal.model_fields if name == FIND_BEST and key in own}
        return settings.replace(policy=name, parameters=own, **goal)


def _checked_parameters(algorithm: Algorithm, given: Any) -> Any:
    """The parameters as the file will give them back."""
    given = checked(dict[str, Any] | None, given, "parameters") or {}
    with explained("parameters"):
        for key in given:
            algorithm.check_name(key)
        given = algorithm.check(given)
    try:
        text = json.dumps(given, ensure_ascii=False, default=lambda array: array.tolist())
        return json.loads(text.encode())
    except (AttributeError, TypeError, ValueError):
        raise InputError("`parameters` may hold only numbers, text, lists and mappings.") from None


def _file_of(policy: str) -> str | None:
    """The file of `my_policy.py` or `my_policy.py:MyPolicy`."""
    file = policy if policy.endswith(".py") else policy.rpartition(":")[0]
    return file if file.endswith(".py") else None
