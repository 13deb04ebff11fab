"""Loading a study, from a file or from memory."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from duelbudget.model.problem import Problem
from duelbudget.pipeline.plan import Plan
from duelbudget.pipeline.store import Parts
from duelbudget.sources.survey import write_survey
from duelbudget.study.choosing import choose_problem
from duelbudget.study.design import Design, ProblemSpec, make_problem
from duelbudget.study.document import Document, read_document
from duelbudget.study.instance_votes import InstanceVotes
from duelbudget.study.load import ValidatedStudy, validate
from duelbudget.support.errors import InputError
from duelbudget.support.files import unchanged
from duelbudget.support.locations import find_study
from duelbudget.votes.recommendation.wording import vote_warnings


@dataclass(repr=False, eq=False)
class Study:
    """A validated study with its data read. `load` makes one."""

    _design: Design
    _instances: Mapping[str, Parts]
    _document: Document | None = None  # None for a study that comes from a results folder
    _votes: dict[str, InstanceVotes | None] = field(default_factory=dict)  # by instance

    def __repr__(self) -> str:
        return f"<Study {self._design.name}: instances {self.instances}, policies {self.policies}>"

    @property
    def instances(self) -> list[str]:
        """The labels of its instances."""
        return sorted(self._design.study["instances"])

    @property
    def policies(self) -> list[str]:
        """The labels of its policies."""
        return list(self._design.policies)

    @property
    def warnings(self) -> list[str]:
        """What a reader should know about the data, such as pairs that were filled in."""
        parts = (part for key in self._design.instances for part in self._instances[key])
        found = [warning for part in parts for warning in part.warnings]
        for own in dict.fromkeys(filter(None, self._votes.values())):  # a sweep shares them
            found += [text for votes in filter(None, own.parts) for text in vote_warnings(votes)]
        return list(dict.fromkeys(found))

    def problem(self, instance: str, /, **point: Any) -> Problem:
        """One instance, ready for `solve`.

        Args:
            instance: Its label.
            **point: If it is swept, the values that choose a grid point, as in `horizon=1000`.
        """
        return self._problem(choose_problem(self._design, instance, point))

    def _problem(self, problem: ProblemSpec) -> Problem:
        return make_problem(self._design, problem, self._instances[problem.instance_key])


def load(study: str | Path | Mapping[str, Any]) -> Study:
    """Validate a study, and read its data.

    Args:
        study: The path of a study file, the name of a bundled study, or a mapping with a file's
            keys. In a mapping, arrays stand for lists, a class for `algorithm`, and a DataFrame
            for `votes`, `matrix` or any `file`. Its paths start at the working directory.

    Raises:
        InputError: With the place of the first fault, and how to mend it.
    """
    if isinstance(study, Mapping):
        from duelbudget.study.mappings import document_of  # it needs pandas

        document = document_of(study)
    else:
        document = read_document(find_study(study))
    valid = validate(document)
    with TemporaryDirectory() as scratch:
        if valid.design.survey:
            write_survey(Path(valid.design.survey), Path(scratch))
        return _with_data(valid, Path(scratch))


def load_planned(
    plan: Plan, files: Iterable[Path], survey: Sequence[Path], raw_cars: Path
) -> Study:
    """The study as it was planned, since what is built from it is stored under the plan's keys.

    `files` are all that it reads, and `survey` the files of the preprocessed car survey.
    """
    with unchanged(files):
        valid = validate(read_document(Path(plan.design.path)), raw_cars)
        if replace(plan, design=valid.design).identity != plan.identity:
            raise InputError(
                f"{plan.design.path} or its data has changed since this run began. Start again."
            )
        return _with_data(valid, survey[0].parent if survey else Path())


def _with_data(valid: ValidatedStudy, survey: Path) -> Study:
    built = valid.read_data(survey)
    return Study(valid.design, built, valid.document, built.votes)
