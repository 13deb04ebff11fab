"""What a user's own figure or table is made from, and making such a table."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import Any

from duelbudget.analysis.summary import Summary, swept_keys
from duelbudget.api.results import Results
from duelbudget.api.studies import Study
from duelbudget.report.figures.line_styles import line_style
from duelbudget.report.tables.regret import REGRET_COLUMNS, curves_frame, regret_frame
from duelbudget.report.tables.table import Frame, Table, frame_of, plain_view
from duelbudget.study.choosing import check_label
from duelbudget.study.design import point_text
from duelbudget.study.own_outputs import call_function
from duelbudget.study.study_runs import StudyRuns
from duelbudget.support.errors import InputError
from duelbudget.support.files import safe_name


class StudyData(Results):
    """A study's `Results`, with its regrets as DataFrames that have a column for each swept key."""

    def __init__(
        self,
        runs: StudyRuns,
        shown: Sequence[Summary],
        style: Mapping[str, Any],
        figure_texts: set[str] | None = None,
    ) -> None:
        """`figure_texts` collects the labels that a figure shows. A table has none."""
        design = replace(runs.design, tables={})  # or an own table would need itself
        runs = StudyRuns(design, runs.instances, runs.optima, runs.runs_of, runs.advice)
        super().__init__(Study(design, runs.instances), runs)
        self._shown, self._style, self._figure_texts = shown, style, figure_texts

    @cached_property
    def regret(self) -> Frame:
        """The columns of tables/regret.csv."""
        frame = regret_frame(self._runs.design, self._shown)[REGRET_COLUMNS]
        return self._with_swept_keys(frame.dropna(subset="benchmark_kind", ignore_index=True))

    @cached_property
    def curves(self) -> Frame:
        """`reward_mean`, `reward_sd` and `regret_mean` at each `round` that was kept."""
        return self._with_swept_keys(curves_frame(self._shown))

    def name(self, label: str) -> str:
        """The display name of `label`. In a figure, a label that has none stays plain text."""
        names = self._style.get("names") or {}
        if self._figure_texts is None:
            return str(names.get(label, label))
        self._figure_texts.add(label)
        return str(names.get(label, label.replace("$", r"\$")))

    def look(self, policy: str) -> dict[str, Any]:
        """The `color`, `linestyle` and `marker` of the `policy` label, as keywords for `plot`."""
        entries = self._runs.design.study["policies"]
        check_label("policy", policy, entries)
        return line_style(policy, entries[policy], self._style)._asdict()

    def _with_swept_keys(self, frame: Frame) -> Frame:
        keys = swept_keys(self._shown)
        values = {point_text(s.point): [*map(s.point.get, keys)] for s in self._shown}
        names = [f"point.{key}" if key in frame else key for key in keys]
        return frame.join(frame_of((values[point] for point in frame.point), names))


def own_tables(runs: StudyRuns, summaries: Sequence[Summary]) -> Iterator[Table]:
    for label, entry in runs.design.tables.items():
        data = StudyData(runs, summaries, entry)
        try:
            frame = _with_labels(call_function(entry, Path(runs.design.path).parent, data), entry)
        except InputError as error:
            raise InputError(f"{runs.design.path}, table {label!r}: {error}") from None
        header = [_heading(column) for column in frame.columns]
        rows = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
        rows = [[_cell(value) for value in row] for row in rows]
        labels = len(list(takewhile(lambda dtype: dtype.kind not in "biufc", frame.dtypes)))
        view = plain_view(entry["title"] or label, entry["caption"], header, rows, labels)
        yield Table(f"own_{safe_name(label)}", frame_of(rows, header), [view])


def _with_labels(returned: Any, entry: Mapping[str, Any]) -> Frame:
    """What the user's function returned, with its index as columns unless that only counts rows."""
    import pandas as pd

    if not isinstance(returned, pd.DataFrame | pd.Series):
        found = type(returned).__name__
        raise InputError(f"{entry['function']} must return a DataFrame, but gave a {found}.")
    frame = pd.DataFrame(returned)
    if any(frame.index.names) or not pd.api.types.is_integer_dtype(frame.index):
        return frame.reset_index(allow_duplicates=True)
    return frame


def _heading(column: Any) -> str:
    return " ".join(map(str, column)).strip() if isinstance(column, tuple) else str(column)


def _cell(value: Any) -> Any:
    return value if value is None or isinstance(value, int | float) else str(value)
