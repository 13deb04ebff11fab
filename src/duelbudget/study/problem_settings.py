"""An instance's horizon, budgets, delay and judge, any of which may be swept."""

from collections.abc import Mapping, Sized
from itertools import product, zip_longest
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from duelbudget.study import grids
from duelbudget.study.design import BUDGET_FORMS
from duelbudget.study.document import within
from duelbudget.study.sections import Positive
from duelbudget.support import limits
from duelbudget.support.errors import InputError, KeyedError, suggest
from duelbudget.support.schema import Real, Section, Whole

_GRID_KEYS = {"grid", "log_range", "points"}
ONE_BUDGET = "give exactly one of `budget` and `budget_per_round`, or else `budget_power`."
_WHEN_UNNAMED = {"fee": 0, "serving_budget": None}  # for a resource that a mapping leaves out
_BY_RESOURCE = "budget", "budget_per_round", "budget_factor", *_WHEN_UNNAMED
_AS_LIST = BeforeValidator(lambda given: given if isinstance(given, list) else [given])


class ProblemSettings(Section):
    """The settings at one grid point. Each key but the budget's is a field of `ProblemSpec`."""

    horizon: Whole = Field(1, ge=1, le=limits.ROUNDS)
    budget: Annotated[list[Positive], _AS_LIST] = Field(default_factory=list)
    budget_per_round: Annotated[list[Positive], _AS_LIST] = Field(default_factory=list)
    budget_power: Annotated[Real, Field(ge=0, le=1)] | None = None
    budget_factor: Annotated[list[Positive], _AS_LIST] = Field(default_factory=lambda: [1.0])
    delay: Whole = Field(0, ge=0, le=limits.DELAY)
    batch: Whole = Field(1, ge=1, le=limits.DELAY)
    fee: Annotated[list[Annotated[Real, Field(ge=0)]], _AS_LIST] = Field(default_factory=list)
    serving_budget: Annotated[list[Positive | None], _AS_LIST] = Field(default_factory=list)
    ties: Real = Field(0.0, ge=0, lt=1)
    first_side_bias: Real = Field(0.0, ge=-10, le=10)

    def problem_fields(self, resources: int) -> dict[str, Any]:
        if len(self.fee) == 1 < resources and self.fee[0]:
            message = f"there are {resources} resources. Say which pays it, by name or in a list."
            raise KeyedError("fee", message)
        fields = self.model_dump(exclude={*BUDGET_FORMS, "budget_factor"})
        fields |= {key: self._by_resource(key, resources) for key in _WHEN_UNNAMED}
        fields |= {"has_horizon": "horizon" in self.model_fields_set}
        budgets = self._total_budgets(resources)
        if not (budgets or fields["has_horizon"]) and all(fields["serving_budget"] or [None]):
            # So that OPT, which is then for one round, has the recommendation's limit.
            pairs = zip_longest(fields["serving_budget"], fields["fee"], fillvalue=0)
            budgets = [2 * limit + fee for limit, fee in pairs]
        return fields | {"budget": budgets}

    def _total_budgets(self, resources: int) -> list[float]:
        forms, horizon = self.model_fields_set & {*BUDGET_FORMS}, self.horizon
        if len(forms) > 1:
            raise KeyedError("budget", ONE_BUDGET)
        if "budget_factor" in self.model_fields_set and self.budget_power is None:
            raise KeyedError(
                "budget_factor", "it multiplies `budget_power`. Add that, or remove it."
            )
        if "horizon" not in self.model_fields_set and forms - {"budget_per_round"}:
            message = "this key is missing. To limit a recommendation alone, use `serving_budget`."
            raise KeyedError("horizon", message)
        if self.budget_power is not None:  # rounded, since machines differ in a power's last digit
            factors = self._by_resource("budget_factor", resources)
            return [float(f"{factor * horizon**self.budget_power:.12g}") for factor in factors]
        # 0.1 a round for 3 rounds is 0.3, not 0.30000000000000004.
        rates = self._by_resource("budget_per_round", resources)
        totals = [float(f"{rate * horizon:.15g}") for rate in rates]
        return totals or self._by_resource("budget", resources)

    def _by_resource(self, key: str, resources: int) -> list[Any]:
        given: list[Any] = getattr(self, key)
        if key in self.model_fields_set and len(given) not in (1, resources):
            raise KeyedError(
                key,
                f"there are {len(given)} {'fees' if key == 'fee' else 'budgets'} for {resources} "
                "resource(s). Give one, or one for each. To sweep, write {grid: [...]}.",
            )
        return given * resources if len(given) == 1 else given


def sweep_settings(
    given: dict[str, Any],
    crossed: Mapping[str, Sized],
    resources: int,
    names: tuple[str, ...],
    resources_are_swept: bool,
    free: bool,
) -> grids.Sweep[dict[str, Any]]:
    """The fields of a `ProblemSpec` at each grid point.

    `crossed` are the instance's other sweeps, and `names` those of the resources, if they have any.
    """
    given = {key: value for key, value in given.items() if value is not None or key == "horizon"}
    if free:  # what a duel could cost at most, so that no policy paces itself
        given["budget_per_round"] = 2
    sweepable = dict(given)
    for key in (key for key in _BY_RESOURCE if key in given):
        with within(key):
            unnamed = dict.fromkeys(names, _WHEN_UNNAMED[key]) if key in _WHEN_UNNAMED else {}
            given[key] = sweepable[key] = amounts = _in_resource_order(given[key], names, unnamed)
        is_flat = isinstance(amounts, list) and not any(isinstance(a, list) for a in amounts)
        if is_flat and resources > 1 and not resources_are_swept:  # it has one for each resource
            del sweepable[key]
    swept = grids.grids_in(sweepable, ProblemSettings)
    grids.refuse_past_limit({**swept, **crossed})
    each = grids.sweep(ProblemSettings, given, swept)
    return [(point, own.problem_fields(resources) | {"free": free}) for point, own in each]


def has_budget(given: dict[str, Any]) -> bool:
    """Whether an instance has a budget, a fee or a serving budget, all of which need costs."""
    return any(given.get(key) is not None for key in (*BUDGET_FORMS, *_WHEN_UNNAMED))


def _in_resource_order(given: Any, names: tuple[str, ...], unnamed: dict[str, Any]) -> Any:
    """Budgets by name, or a grid of them, as lists. Other budgets stay as they are."""
    if isinstance(given, dict) and not given.keys() & (_GRID_KEYS - set(names)):
        lists = _combinations(unnamed | given, names)
        if any(isinstance(value, dict | list) for value in given.values()):
            return {"grid": lists}
        return lists[0] if len(names) > 1 else lists[0][0]  # for one resource, a list is a grid
    entries = given.get("grid") if isinstance(given, dict) else given
    if isinstance(entries, list) and entries and all(isinstance(e, dict) for e in entries):
        return {"grid": [each for own in entries for each in _combinations(unnamed | own, names)]}
    return given


def _combinations(given: dict[str, Any], names: tuple[str, ...]) -> list[list[Any]]:
    """One list of budgets for each combination of the resources' own grids."""
    if not names:
        raise InputError(
            "budgets by name need costs that name their resources, with `by_resource` or "
            "`columns`. Give a number or a list instead, or write {grid: [...]} to sweep."
        )
    for name in given:
        if name not in names:
            raise KeyedError(name, f"there is no such resource. {suggest(name, names)}")
    for name in names:
        if name not in given:
            raise InputError(f"the resource {name!r} has no budget. Add it.")
    values = {name: [given[name]] for name in names} | grids.grids_in(given)
    grids.refuse_past_limit(values)
    return [list(point) for point in product(*values.values())]
