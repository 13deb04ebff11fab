"""From a document to its design, with every check that needs no data; and then to its data."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from duelbudget.model.costs import Costs
from duelbudget.model.preferences import Preferences
from duelbudget.sources.source import Folders
from duelbudget.study.design import Design, InstanceSpec, label_order, point_order
from duelbudget.study.document import Document, read_document, within
from duelbudget.study.experiments import ExperimentTable, check_stored_numbers
from duelbudget.study.inputs import Inputs
from duelbudget.study.instance_votes import InstanceVotes, drawn_preferences, read_votes
from duelbudget.study.own_objectives import objectives_identity, own_scores
from duelbudget.study.reference import check_reference, read_reference
from duelbudget.study.schema import StudySection
from duelbudget.study.sources import Sources
from duelbudget.support.errors import KeyedError
from duelbudget.support.locations import RAW_DATA
from duelbudget.support.progress import progress_bar

Recipe = Callable[[], Preferences]
LARGE = 10_000  # entries, in all of an instance's matrices


class Built(Mapping[str, tuple[Preferences, Costs]]):
    """A study's instances by key. A sweep of large matrices holds one at a time."""

    def __init__(self) -> None:
        self.votes: dict[str, InstanceVotes | None] = {}
        self._parts: dict[str, tuple[Preferences | Recipe, Costs]] = {}
        self._latest: dict[str, Preferences] = {}

    def add(self, key: str, preferences: Preferences, costs: Costs, recipe: Recipe | None) -> None:
        """Large preferences that have a `recipe` are made again when they are asked for."""
        is_large = preferences.matrices.size > LARGE
        self._parts[key] = (recipe if recipe and is_large else preferences), costs
        self._latest = {key: preferences}

    def __getitem__(self, key: str) -> tuple[Preferences, Costs]:
        kept, costs = self._parts[key]
        if isinstance(kept, Preferences):
            return kept, costs
        if key not in self._latest:
            self._latest = {key: kept()}
        return self._latest[key], costs

    def __iter__(self) -> Iterator[str]:
        return iter(self._parts)

    def __len__(self) -> int:
        return len(self._parts)


@dataclass(frozen=True, eq=False)
class ValidatedStudy:
    """A study whose data are yet to be read. `sources` has the keys of `design.instances`."""

    document: Document
    design: Design
    sources: dict[str, Sources]

    def read_data(self, survey: Path) -> Built:
        """Build every instance. `survey` holds the preprocessed car survey, if that is used."""
        document, design = self.document, self.design
        folders = Folders(document.path.parent, survey, Path(design.raw_cars), document.objects)
        built, arms, last = Built(), {}, Sources([])
        specs = design.instances.items()
        for key, instance in progress_bar("Building the instances", len(specs), specs):
            sources = self.sources[key]
            with document.at("instances", instance.instance):
                is_new = sources.entries is not last.entries  # a sweep of costs shares its entries
                if is_new:
                    own = sources.build_entries(folders)
                    joined = sources.join(own)
                if sources is not last:  # and posterior draws share their costs too
                    costs, last = sources.build_costs(own, joined, folders), sources
                if is_new:  # after the costs, whose faults are then reported at their own key
                    votes = read_votes(sources, joined, folders)
                preferences, recipe = joined, sources.recipe(folders)
                if draw := instance.posterior_draw:
                    recipe = partial(drawn_preferences, votes, joined, costs, draw)
                    preferences = recipe()
            if scores := own_scores(preferences, design.objectives, document, instance.instance):
                preferences = replace(preferences, **scores)
                recipe = recipe and partial(_with_scores, recipe, scores)
            built.add(key, preferences, costs, recipe)
            built.votes[key], arms[key] = votes, len(preferences.arms)
        with document.at():
            check_stored_numbers(design, arms)
        return built


def _with_scores(recipe: Recipe, scores: dict[str, Any]) -> Preferences:
    return replace(recipe(), **scores)


def load_design(path: Path, raw_cars: Path = RAW_DATA / "cars") -> Design:
    return validate(read_document(path), raw_cars).design


def validate(document: Document, raw_cars: Path = RAW_DATA / "cars") -> ValidatedStudy:
    with document.at():
        design, sources = _expand(document, raw_cars)
        check_stored_numbers(design, {})
    if design.study["reference"]:
        points = read_reference(design)
        with document.at():
            check_reference(design, points)
    return ValidatedStudy(document, design, sources)


def _expand(document: Document, raw_cars: Path) -> tuple[Design, dict[str, Sources]]:
    """The design, and the sources of its instances."""
    path, inputs = document.path, Inputs(document, raw_cars)
    inputs.note_file(path.absolute())
    study = StudySection.model_validate(document.data, context=path.parent)
    if study.reference and not inputs.note_file((path.parent / study.reference).absolute()):
        raise KeyedError("reference", "there is no such file. Paths start at the study.")

    # Everything is sorted, so that no output depends on the order of the study's entries.
    policies = {label: study.policies[label] for label in sorted(study.policies, key=label_order)}
    inputs.note_files(file for policy in policies.values() for file in policy.algorithm.files)
    objectives = objectives_identity(study.objectives, inputs)
    table = ExperimentTable(study)
    instances: dict[str, InstanceSpec] = {}
    sources: dict[str, Sources] = {}
    labels = sorted(study.instances, key=label_order)
    for label in sorted(labels, key=lambda label: label not in study.tuning_only):
        with within("instances", label):
            expanded = list(study.instances[label].problems(label, inputs, objectives))
            for problem, instance, own in expanded:
                instances.setdefault(problem.instance_key, instance)
                sources.setdefault(problem.instance_key, own)
            for problem, instance, _ in sorted(expanded, key=lambda row: point_order(row[0].point)):
                table.add_problem(problem, instance)
    with within("style"):
        style = study.style.over({}, study.policies, inputs)

    design = Design(
        name=path.stem,
        path=str(path.absolute()),
        study=_with_defaults(document.data, study),
        inputs=inputs.hashes,
        survey=str(inputs.survey) if inputs.survey else None,
        code=table.code,
        instances=instances,
        problems=table.problems,
        policies={label: policy.summary(study.objectives[0]) for label, policy in policies.items()},
        experiments=table.experiments,
        style=style,
        figures={},
        raw_cars=str(raw_cars.absolute()),
    )
    for name, figure in sorted(study.figures.items()):
        with within("figures", name):
            design.figures[name] = figure.entry(design, inputs)
    for name, own_table in sorted(study.tables.items()):
        with within("tables", name):
            design.tables[name] = own_table.entry(design, inputs)
    return design, sources


def _with_defaults(given: dict[str, Any], study: StudySection) -> dict[str, Any]:
    """The study's top-level keys as JSON values, with its sections as written."""
    sections = "instances", "policies", "figures", "tables", "style"
    keys = dict(study) | {key: given.get(key, {}) for key in sections}
    plain: dict[str, Any] = TypeAdapter(dict[str, Any]).dump_python(keys, mode="json")
    return plain
