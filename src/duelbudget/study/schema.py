"""A whole study as nested models, which validate it in one pass. See docs/study-file.md.

The context of the validation is the study's folder, where users' code is found.
"""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, PlainValidator, field_validator, model_validator

from duelbudget.model.objectives import DEFAULT_OBJECTIVES
from duelbudget.study.document import within
from duelbudget.study.figures import FigureSection, OwnTable, check_standard_figures, figure_section
from duelbudget.study.grids import Checkpoints
from duelbudget.study.instances import InstanceSection
from duelbudget.study.outcomes import TUNABLE
from duelbudget.study.policies import ExpandedPolicy
from duelbudget.study.sections import Labels, Repetitions
from duelbudget.study.style import StyleSection
from duelbudget.support.errors import InputError, KeyedError, listing, suggest
from duelbudget.support.schema import NestedSection, Whole, as_mapping, distinct

PolicyEntry = Annotated[ExpandedPolicy, PlainValidator(ExpandedPolicy)]
FigureEntry = Annotated[FigureSection, PlainValidator(figure_section)]


def _all_none_or_some(given: Any) -> bool | list[str]:
    if not isinstance(given, bool | list):
        raise InputError("give true, false, or a list of those to draw, such as [regret, spend].")
    return given if isinstance(given, bool) else list(map(str, given))


class RunSettings(NestedSection):
    """The keys of a study that decide the numbers of its runs. Each is in the runs' key."""

    seed: Whole = Field(0, ge=0)
    stopping: Literal["before_overspend", "after_overspend"] = "before_overspend"


class StudySection(RunSettings):
    description: str = ""
    repetitions: Repetitions = 50
    objectives: Labels = Field(default_factory=lambda: list(DEFAULT_OBJECTIVES))
    halve_regret: bool = False
    checkpoints: Checkpoints = 100
    sweep_checkpoints: Checkpoints = 1
    reference: str | None = None
    tune_on: Labels | None = None
    instances: dict[str, InstanceSection] = Field(min_length=1)
    policies: dict[str, PolicyEntry] = Field(default_factory=dict)
    figures: dict[str, FigureEntry] = Field(default_factory=dict)
    standard_figures: Annotated[bool | list[str], PlainValidator(_all_none_or_some)] = True
    tables: dict[str, OwnTable] = Field(default_factory=dict)
    subtotals: dict[str, Labels] = Field(default_factory=dict)
    style: StyleSection = Field(default_factory=StyleSection)

    @property
    def tuning_only(self) -> list[str]:
        """The instances that are never scored."""
        return self.tune_on or []

    @field_validator("instances", "policies", "figures", "tables", "subtotals", mode="before")
    @classmethod
    def _labels_are_distinct(cls, entries: Any) -> Any:
        seen: dict[str, str] = {}
        for label in as_mapping(entries):
            if not label.strip() or not label.isprintable():
                raise KeyedError(label, "a label needs visible text on one line.")
            if (first := seen.setdefault(label.casefold(), label)) != label:
                raise KeyedError(label, f"it differs from {first!r} only in case. Rename one.")
        return entries

    @model_validator(mode="after")
    def _labels_refer_to_entries(self) -> Self:
        for label, names in self.subtotals.items():
            with within("subtotals", label):
                self._check_subtotal(label, names)
        if self.tune_on:
            with within("tune_on"):
                self._check_tune_on()
        for label, policy in self.policies.items():
            with within("policies", label, "tune_objective"):
                if policy.section.tune_objective not in TUNABLE:
                    self._check_objective(policy.section.tune_objective)
        for label, figure in self.figures.items():
            with within("figures", label, "objective"):
                self._check_objective(figure.objective)
        if isinstance(self.standard_figures, list):
            with within("standard_figures"):
                check_standard_figures(self.standard_figures, self.objectives, self.instances)
        for label, instance in self.instances.items():
            for name in instance.policies or ():
                if name not in self.policies:
                    message = f"no policy {name!r}. {suggest(name, sorted(self.policies))}"
                    raise KeyedError("instances", message, label, "policies")
        return self

    def _check_objective(self, chosen: str | None) -> None:
        if chosen not in (None, *self.objectives):
            raise InputError(
                f"the study's runs are not scored by {chosen!r}. Add it to `objectives`, or choose "
                f"from {listing(self.objectives)}."
            )

    def _check_subtotal(self, label: str, names: list[str]) -> None:
        if label in self.instances:
            raise InputError("an instance has this label. Choose another.")
        self._check_instances(names)
        if unscored := [name for name in names if name in self.tuning_only]:
            raise InputError(f"{unscored[0]!r} is in `tune_on`, so it is not scored. Remove it.")

    def _check_tune_on(self) -> None:
        self._check_instances(self.tuning_only)
        if len(self.tuning_only) == len(self.instances):
            raise InputError("these instances are not scored, and there is no other. Add one.")
        if not any(policy.section.tune for policy in self.policies.values()):
            raise InputError(
                "it has no effect, since no policy has `tune`. Add a grid or remove it."
            )

    def _check_instances(self, names: list[str]) -> None:
        for name in distinct(names):
            if name not in self.instances:
                raise InputError(f"there is no instance {name!r}. {suggest(name, self.instances)}")
