"""A study's figures and tables: their keys, and checking those against what the study runs."""

import inspect
from collections import Counter
from collections.abc import Collection
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from duelbudget.model.objectives import short_name, title_of
from duelbudget.study import outcomes
from duelbudget.study.design import Design, Experiment, label_order, value_text
from duelbudget.study.document import within
from duelbudget.study.inputs import Inputs
from duelbudget.study.sections import Labels, Positive
from duelbudget.study.style import StyleSection
from duelbudget.support.errors import InputError, KeyedError, suggest
from duelbudget.support.schema import NestedSection, Real, as_mapping

MOST_SWEPT_CURVES = 40  # of one policy in a panel
Range = tuple[Positive, Positive]
# The standard figures' names start with these, and go on with an objective or an instance.
BY_OBJECTIVE = "final_regret", "reward", "regret"
OF_ANSWERS = "cost_to_stop", "error_rate", "simple_regret"
BY_INSTANCE = "budget_curve", "draws", "matrix", "contexts", "phases", "sweep"
MEASURES = {  # what a figure can show of a policy at the horizon, with its axis label
    "regret": "{regret}",
    "regret_per_round": "{regret} per round",
    "share_of_opt": "share of {objective} OPT earned",
    **outcomes.MEASURES,
}


def measure_label(design: Design, measure: str, objective: str) -> str:
    words = {"regret": design.regret_name(objective), "objective": title_of(objective)}
    return MEASURES[measure].format(**words)


class FigureSection(NestedSection):
    title: str = ""
    instances: Labels | None = None
    policies: Labels | None = None
    objective: str | None = None
    style: StyleSection = Field(default_factory=StyleSection)
    kind: str

    def entry(self, design: Design, inputs: Inputs) -> dict[str, Any]:
        """Its keys with every default filled in, its instances and policies included."""
        known = {problem.instance for problem in design.problems}
        known -= set(design.study["tune_on"] or ())
        if self.kind in ("spend", "quality_cost"):
            known -= {problem.instance for problem in design.problems if problem.free}
            if self.kind == "spend":
                known -= {problem.instance for problem in design.problems if not problem.budget}
            if not known:
                raise KeyedError("kind", "it needs an instance that has costs and a budget.")
        instances = _among("instances", self.instances, known)
        shown = [each for each in design.scored() if design.problem_of(each).instance in instances]
        if (measure := getattr(self, "y", None)) in outcomes.MEASURES:
            shown = [each for each in shown if design.policies[each.policy].answers]
            if not shown:
                raise KeyedError("y", f"only a policy that names an answer has {measure}. Add one.")
        policies = _among(*self._listed(), {each.policy for each in shown})
        if self.kind == "quality_cost" and all(
            problem.point for problem in design.problems if problem.instance in instances
        ):
            raise KeyedError("instances", "it needs an instance that is not swept.")
        self._check(design, [each for each in shown if each.policy in policies])
        with within("style"):
            style = self.style.over(design.style, [*design.study["policies"]], inputs)
        objective = self.objective or design.objectives[0]
        filled = {"instances": instances, "policies": policies, "objective": objective}
        return self.model_dump(mode="json") | filled | {"style": style}

    def _listed(self) -> tuple[str, list[str] | None]:
        """The key that lists its policies, and those policies."""
        return "policies", self.policies

    def _check(self, design: Design, shown: list[Experiment]) -> None:
        if self.kind in ("final_regret", "total_regret") and self._only_swept(design, shown):
            raise KeyedError("kind", "it cannot show a sweep. Use `kind: distribution`.")

    def _only_swept(self, design: Design, shown: list[Experiment]) -> bool:
        """Whether leaving the sweeps out would drop everything, or a policy that is named."""
        swept = {experiment.policy for experiment in shown if experiment.point}
        return all(map(design.point_of, shown)) or bool(swept & set(self._listed()[1] or ()))


class LineFigure(FigureSection):
    lines: str | None = None
    groups: Annotated[dict[str, Labels], Field(min_length=1)] | None = None

    @model_validator(mode="after")
    def _policies_are_listed_once(self) -> Self:
        if self.groups and self.policies:
            raise KeyedError("groups", "these name the figure's policies. Remove `policies`.")
        return self

    def entry(self, design: Design, inputs: Inputs) -> dict[str, Any]:
        """Policies that are listed share a panel, however many they are."""
        groups = self.groups or (self.policies and {"": self.policies})
        return super().entry(design, inputs) | {"groups": groups}

    def _listed(self) -> tuple[str, list[str] | None]:
        if not self.groups:
            return super()._listed()
        return "groups", list(dict.fromkeys(each for own in self.groups.values() for each in own))


class CurveFigure(LineFigure):
    band: Literal["interval", "sd", "none"] = "interval"

    def _check(self, design: Design, shown: list[Experiment]) -> None:
        if self.lines:
            _among("lines", [self.lines], {key for each in shown for key in design.point_of(each)})
        if design.study["sweep_checkpoints"] == 1:
            if self.lines or self._only_swept(design, shown):
                raise KeyedError(
                    "kind",
                    "sweeps keep final totals only. Use `kind: sweep`, or keep their curves with "
                    "`sweep_checkpoints: 100` at the top of the study.",
                )
            return
        curves: dict[tuple[str, str], set[str]] = {}
        for experiment in shown:
            problem, point = design.problem_of(experiment), design.point_of(experiment)
            if "horizon" in problem.point and self.lines != "horizon":
                raise KeyedError(
                    "lines",
                    f"{problem.instance!r} has several horizons, whose curves cannot be averaged. "
                    "Write `lines: horizon`, or leave it out with `instances`.",
                )
            own = curves.setdefault((problem.instance, experiment.policy), set())
            own.add(value_text([*experiment.point.values(), point.get(self.lines or "")]))
            if len(own) > MOST_SWEPT_CURVES:
                message = f"{experiment.policy!r} would have more than {MOST_SWEPT_CURVES} curves."
                raise KeyedError("kind", f"{message} Use `kind: sweep`, or a smaller grid.")


class TotalFigure(FigureSection):
    def _check(self, design: Design, shown: list[Experiment]) -> None:
        super()._check(design, shown)
        plain = [(each.policy, each.problem) for each in shown if not design.point_of(each)]
        most = max(Counter(policy for policy, _ in plain).values())
        if most < len({problem for _, problem in plain}):
            raise KeyedError(
                "instances", "no policy plays them all, so none has a total. List fewer."
            )


def _ranges(given: Any) -> Any:
    is_one = isinstance(given, list) and given and not isinstance(given[0], list)
    return [given] if is_one else given


class SweepFigure(LineFigure):
    x: str
    y: str = "regret"
    x_unit: Positive = 1.0
    x_label: str | None = None
    fit: Annotated[list[Range], BeforeValidator(_ranges)] = Field(default_factory=list)
    guide: Real | None = None

    @model_validator(mode="after")
    def _fit_has_one_line_a_policy(self) -> Self:
        if self.fit and self.lines:
            raise KeyedError("fit", "a slope is fitted to one line a policy. Remove `lines`.")
        return self

    def _check(self, design: Design, shown: list[Experiment]) -> None:
        points = [design.point_of(experiment) for experiment in shown]
        axes = {axis for point in points for axis in point}
        _among("x", [self.x], axes)
        _among("y", [self.y], set(MEASURES))
        if self.lines:
            _among("lines", [self.lines], axes)
        for each in shown:
            others = each.point.keys() - {self.x, self.x.removeprefix("policy.")}
            if self.fit and others:
                message = f"{each.policy!r} is also swept over {min(others)}, so has no one slope."
                raise KeyedError("fit", f"{message} Leave it out with `policies`.")
        values = [point[self.x] for point in points if self.x in point]
        for low, high in self.fit:
            if len({v for v in values if isinstance(v, int | float) and low <= v <= high}) < 3:
                raise KeyedError("fit", f"{low:g} to {high:g} needs at least 3 grid values.")


class DistributionFigure(FigureSection):
    focus: str | None = None

    def _check(self, design: Design, shown: list[Experiment]) -> None:
        if self.focus:
            _among("focus", [self.focus], {experiment.policy for experiment in shown})


class IdentificationFigure(FigureSection):
    y: str = "cost_to_stop"

    def _check(self, design: Design, shown: list[Experiment]) -> None:
        _among("y", [self.y], set(outcomes.MEASURES))


class OwnTable(NestedSection):
    function: str
    parameters: dict[str, Any] = Field(default_factory=dict)
    title: str = ""
    caption: str = ""

    def entry(self, design: Design, inputs: Inputs) -> dict[str, Any]:
        more = {"code": self._code(inputs), "names": design.style.get("names")}
        return self.model_dump(mode="json") | more

    def _code(self, inputs: Inputs) -> str:
        """A hash of all that the function's file reads."""
        with within("function"):
            own = inputs.function(self.function)
        try:
            inspect.signature(own.function).bind(None, **self.parameters)
        except TypeError as error:
            message = f"it is called with the study's data and its `parameters`, but {error}."
            raise KeyedError("function", message) from None
        return own.code.fingerprint


class OwnFigure(FigureSection, OwnTable):
    def entry(self, design: Design, inputs: Inputs) -> dict[str, Any]:
        return super().entry(design, inputs) | {"code": self._code(inputs)}


FIGURE_KINDS: dict[str, type[FigureSection]] = {
    **dict.fromkeys(("reward", "regret", "spend"), CurveFigure),
    "sweep": SweepFigure,
    "distribution": DistributionFigure,
    **dict.fromkeys(("final_regret", "quality_cost"), FigureSection),
    "total_regret": TotalFigure,
    "identification": IdentificationFigure,
    "own": OwnFigure,
}


def figure_section(given: Any) -> FigureSection:
    if (kind := str(as_mapping(given).get("kind"))) not in FIGURE_KINDS:
        raise KeyedError("kind", f"unknown kind {kind!r}. {suggest(kind, FIGURE_KINDS)}")
    return FIGURE_KINDS[kind].model_validate(given)


def check_standard_figures(
    names: list[str], objectives: Collection[str], instances: Collection[str]
) -> None:
    """Each name is a kind of standard figure, alone or with an objective or an instance."""
    known = [*BY_OBJECTIVE, "spend", "quality_cost", *OF_ANSWERS, "rounds_to_stop", *BY_INSTANCE]
    kinds = len(known)
    known += [f"{kind}_{short_name(each)}" for kind in BY_OBJECTIVE for each in objectives]
    known += [f"{kind}_{each}" for kind in BY_INSTANCE for each in instances]
    for name in names:
        if name not in known:
            raise InputError(f"there is no standard figure {name!r}. {suggest(name, known, kinds)}")


def _among(key: str, names: list[str] | None, known: set[str]) -> list[str]:
    for name in names or ():
        if name not in known:
            raise KeyedError(key, f"there is no {name!r} to draw. {suggest(name, sorted(known))}")
    return names or sorted(known, key=label_order)
