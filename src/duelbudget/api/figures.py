"""A study's figures: which there are, and drawing one."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from duelbudget.analysis.summary import Summary
from duelbudget.pipeline.plan import Plan
from duelbudget.pipeline.runs import StoredRuns
from duelbudget.pipeline.store import StoredProblems, read_optima
from duelbudget.report.figures.data import FigureData
from duelbudget.report.figures.gallery import Drawing, gallery, omissions
from duelbudget.report.figures.stray_names import stray_names
from duelbudget.support.errors import InputError, suggest
from duelbudget.support.files import read_json

if TYPE_CHECKING:  # listing the figures needs no Matplotlib
    from matplotlib.figure import Figure

    from duelbudget.api.results import Results
    from duelbudget.report.figures.render import Rendered


@dataclass(frozen=True)
class Figures(FigureData):
    results: "Results | Mapping[str, Any]"  # or the stored recommendations, which complete them

    @classmethod
    def from_files(
        cls,
        plan: Plan,
        problems: Path,
        optima: Path,
        summaries: Path,
        *advice: Path,
        runs: Iterable[Path] = (),
    ) -> Self:
        """Only drawing needs the `runs`."""
        saved, advised = read_json(summaries), read_json(advice[0]) if advice else {}
        tables = {
            table["name"]: [dict(zip(table["columns"], row, strict=True)) for row in table["rows"]]
            for table in advised.get("tables", ())
        }
        return cls(
            plan.design,
            StoredProblems(problems),
            read_optima(optima, plan.design),
            StoredRuns(plan.design, plan.batches, runs),
            [Summary.from_json(summary) for summary in saved["summaries"]],
            tables | {"slopes": saved["fits"]},
            advised.get("curves", []),
            advised,
        )

    @cached_property
    def drawings(self) -> dict[str, Drawing]:
        return gallery(self.design, self.summaries, self.curves)

    def draw(self, name: str) -> "Figure":
        from duelbudget.report.figures.render import figure_of

        return figure_of(self, self._drawing(name))

    def write(self, name: str, folder: Path) -> "Rendered":
        from duelbudget.report.figures.render import write_drawing

        return write_drawing(self, self._drawing(name), folder)

    def warnings(self, printed_texts: Iterable[str]) -> list[str]:
        """Those about all the figures together, given the texts that they hold."""
        return [*omissions(self.design, self.summaries), *stray_names(self, printed_texts)]

    def study_data(self, drawing: Drawing, texts: set[str]) -> "Results":
        from duelbudget.api.own import StudyData  # no other figure needs these imports
        from duelbudget.api.results import Results
        from duelbudget.api.studies import Study

        results = self.results
        if not isinstance(results, Results):
            study = Study(self.design, self.instances)
            results = Results(study, self.runs_of, self.optima, results)
        return StudyData(results, drawing.summaries, drawing.options["style"], texts)

    def _drawing(self, name: str) -> Drawing:
        if name not in self.drawings:
            raise InputError(f"there is no figure {name!r}. {suggest(name, self.drawings)}")
        return self.drawings[name]
