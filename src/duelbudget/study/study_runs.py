"""All that a study's tables, figures and traces are made from, in memory or in its folder."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from duelbudget.model.contract import Optima
from duelbudget.model.costs import Costs
from duelbudget.model.preferences import Preferences
from duelbudget.model.problem import Problem
from duelbudget.model.runs import Runs
from duelbudget.study.design import Design, Experiment, make_problem


@dataclass(frozen=True)
class StudyRuns:
    design: Design
    instances: Mapping[str, tuple[Preferences, Costs]]
    optima: Sequence[Optima]  # by problem
    runs_of: Callable[[Experiment], Runs]
    advice: Mapping[str, Any] | None  # the recommendations as they are stored, once they are made

    def problem(self, index: int) -> Problem:
        spec = self.design.problems[index]
        return make_problem(self.design, spec, self.instances[spec.instance_key])

    def read(self, experiments: Iterable[Experiment]) -> Iterator[tuple[Experiment, Runs]]:
        """Each with its runs. Stored ones come file by file, so that none is read twice."""
        file_of = getattr(self.runs_of, "first_batch", lambda experiment: "")
        return ((each, self.runs_of(each)) for each in sorted(experiments, key=file_of))
