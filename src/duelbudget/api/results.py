"""The runs of a study, and all that can be made of them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any

from duelbudget.analysis.summary import Summary, summarise_runs
from duelbudget.api.matrices import describe_matrices
from duelbudget.api.optima import describe_optima, solve_optima
from duelbudget.api.output import Output
from duelbudget.api.recommendation import recommend_mixes, recommendations_from_json
from duelbudget.api.simulation import simulate_in_memory
from duelbudget.api.studies import Study
from duelbudget.api.tables import assemble_tables
from duelbudget.model.contract import Optima
from duelbudget.model.runs import Runs
from duelbudget.pipeline.finished import open_finished
from duelbudget.report.figures.data import FigureData
from duelbudget.report.tables.formats import as_json, write_table
from duelbudget.report.tables.regret import REGRET_COLUMNS, regret_frame
from duelbudget.report.tables.slopes import slopes
from duelbudget.report.tables.table import Table
from duelbudget.report.tables.traces import trace_columns
from duelbudget.study.choosing import choose_experiment, subset
from duelbudget.study.design import Point
from duelbudget.study.replays import Replay, replay_experiment
from duelbudget.study.study_runs import StudyRuns
from duelbudget.support.errors import InputError, suggest
from duelbudget.support.progress import progress_bar

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame


@dataclass(frozen=True, repr=False, eq=False)
class Results:
    """The runs of a study. `simulate` and `open_results` make them."""

    study: Study
    _runs: StudyRuns

    def __repr__(self) -> str:
        return f"<Results of {self.study!r}>"

    def runs(self, instance: str, policy: str, /, **point: Any) -> Runs:
        """Every repetition of one policy on one instance, as arrays.

        Args:
            instance: The instance's label.
            policy: The policy's label.
            **point: In a sweep, the values that choose a grid point, as in `eta=0.1`.
        """
        return self._runs.runs_of(choose_experiment(self._runs.design, instance, policy, point))

    def trace(
        self,
        instance: str,
        policy: str,
        repetition: int = 0,
        *,
        until_round: int | None = None,
        interpret: bool = False,
        **point: Any,
    ) -> "DataFrame":
        """Replay one repetition from its seed, with a row for each duel that counted.

        Args:
            instance: The instance's label.
            policy: The policy's label.
            repetition: Which run, counted from 0.
            until_round: The last round to replay. By default the run is replayed whole.
            interpret: Run a compiled policy as plain Python, so that `print` and `breakpoint()`
                work.
            **point: In a sweep, the values that choose a grid point.

        Raises:
            InputError: If the replay does not add up to the stored run.
        """
        from pandas import DataFrame

        replay = self._replay(instance, policy, point, repetition, until_round, interpret)
        return DataFrame(trace_columns(replay), copy=False)

    def trace_figure(
        self,
        instance: str,
        policy: str,
        repetition: int = 0,
        *,
        until_round: int | None = None,
        **point: Any,
    ) -> "Figure":
        """Draw one repetition: each arm's share of play, the spend and the logged values.

        Args:
            instance: The instance's label.
            policy: The policy's label.
            repetition: Which run, counted from 0.
            until_round: The last round to show. By default the run is shown whole.
            **point: In a sweep, the values that choose a grid point.
        """
        from duelbudget.report.figures.traces import trace_figure

        replay = self._replay(instance, policy, point, repetition, until_round, False)
        return _shown_in_notebooks(trace_figure(replay))

    @property
    def warnings(self) -> list[str]:
        """What the report would warn of in the data, the benchmarks and the recommendations."""
        return [warning for output in self._outputs for warning in output.notes.warnings]

    @property
    def figures(self) -> list[str]:
        """The names that `figure` takes, which are those of the workflow's files."""
        return list(self._figure_data.drawings)

    def figure(self, name: str) -> "Figure":
        """One of the study's figures, as a Matplotlib figure that you may change and save.

        Args:
            name: One of `figures`.
        """
        from duelbudget.api.figures import draw_figure

        return _shown_in_notebooks(draw_figure(self._figure_data, name))

    @property
    def tables(self) -> list[str]:
        """The names that `table` takes, which are those of the workflow's files."""
        return list(self._tables)

    def table(self, name: str) -> "DataFrame":
        """One of the study's tables, with the columns of its CSV file.

        Args:
            name: One of `tables`.
        """
        if name not in self._tables:
            raise InputError(f"there is no table {name!r}. {suggest(name, self.tables)}")
        return self._tables[name].frame.copy()

    def write_tables(self, folder: str | Path) -> list[Path]:
        """Write every table as the workflow would, in CSV, Markdown and LaTeX. Return the files.

        Args:
            folder: Where they go. It is made if need be, and files of those names are replaced.
        """
        return [file for t in self._tables.values() for file in write_table(Path(folder), t)]

    @cached_property
    def _summaries(self) -> list[Summary]:
        return summarise_runs(self._runs)

    @cached_property
    def _recommendations(self) -> tuple[Output, list[dict[str, Any]]]:
        if self._runs.advice:
            return recommendations_from_json(self._runs.advice)
        return recommend_mixes(self.study, self._runs.optima)

    @cached_property
    def _figure_data(self) -> FigureData:
        output, curves = self._recommendations
        advice = {"tables": [*map(as_json, output.tables)], "curves": curves}
        runs = replace(self._runs, advice=advice | {"warnings": output.notes.warnings})
        fits = slopes(self._summaries, runs.design.figures)
        return FigureData(**vars(runs), summaries=self._summaries, fits=fits)

    @cached_property
    def _outputs(self) -> list[Output]:
        """Those of each step of the workflow, and then the user's own tables."""
        from duelbudget.api.own import own_tables  # which extends this class

        design, instances, optima = self._runs.design, self._runs.instances, self._runs.optima
        return [
            describe_matrices(design, instances),
            describe_optima(design, instances, optima),
            self._recommendations[0],
            assemble_tables(self._runs, self._summaries),
            Output(list(own_tables(self._figure_data, self._summaries))),
        ]

    @property
    def _tables(self) -> dict[str, Table]:
        return {table.name: table for output in self._outputs for table in output.tables}

    def _replay(self, instance: str, policy: str, point: Point, *asked: Any) -> Replay:
        """`asked` are the last arguments of `replay_experiment`."""
        experiment = choose_experiment(self._runs.design, instance, policy, point)
        replay = replay_experiment(self._runs, experiment, *asked)
        replay.check_against(self._runs.runs_of(experiment))
        return replay


def simulate(
    study: Study,
    policies: str | Iterable[str] | None = None,
    instances: str | Iterable[str] | None = None,
    *,
    progress: bool | None = None,
    interpret: bool = False,
) -> Results:
    """Run policies on instances, on one core, and write nothing.

    Args:
        study: What `load` returned.
        policies: The labels of those to run, or None for all. Each run is the one that the whole
            study would give.
        instances: Likewise.
        progress: Whether to show a progress bar. By default it appears after two seconds.
        interpret: Run compiled policies as plain Python, so that `print` and `breakpoint()` work.
    """
    if not isinstance(study, Study):
        raise InputError("simulate takes a loaded study. Write simulate(load(...)).")
    design = subset(study._design, policies, instances)
    optima: list[Optima] = []
    shown, step = False if progress is False else None, 1 + len(design.problems) // 100
    starts = range(0, len(design.problems), step)
    for first in progress_bar("Solving the programs", len(starts), starts, shown):
        optima += solve_optima(design, study._instances, design.problems[first : first + step])
    runs_of = simulate_in_memory(design, study._instances, optima, progress, interpret)
    runs = StudyRuns(design, study._instances, optima, runs_of, advice=None)
    return Results(replace(study, _design=design), runs)


def open_results(folder: str | Path, study_folder: str | Path | None = None) -> Results:
    """The results of a finished study, of this release or an earlier one. Nothing is written.

    Args:
        folder: The study's own folder, such as `results/paper`. Its tables must have been made.
        study_folder: Where the study file now is, if it has moved. Only files that it names are
            looked for there: a policy of your own for a trace, or a `reference` for a figure.

    Raises:
        InputError: If the folder is not a finished study's.
    """
    runs = open_finished(Path(folder))
    if study_folder is not None:
        path = Path(study_folder, Path(runs.design.path).name).absolute()
        runs = replace(runs, design=replace(runs.design, path=str(path)))
    return Results(Study(runs.design, runs.instances), runs)


def summarise(results: Results) -> "DataFrame":
    """The regret table, with the columns of tables/regret.csv.

    Args:
        results: What `simulate` or `open_results` returned.
    """
    return regret_frame(results._runs.design, results._summaries)[REGRET_COLUMNS]


def _shown_in_notebooks(figure: "Figure") -> "Figure":
    """Jupyter draws a figure by itself only once pyplot has been used."""
    vars(figure)["_repr_png_"] = partial(_png, figure)
    return figure


def _png(figure: "Figure") -> bytes:
    with BytesIO() as file:
        figure.savefig(file, format="png")
        return file.getvalue()
