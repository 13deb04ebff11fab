"""The preference matrices and costs of a study's instances, as files and tables."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from duelbudget.api.output import Output
from duelbudget.pipeline.store import Parts
from duelbudget.report.page import Notes
from duelbudget.report.tables.arms import Source, arm_tables
from duelbudget.report.tables.formats import as_csv
from duelbudget.report.tables.situations import situation_tables
from duelbudget.study.design import Design, matrix_name, named
from duelbudget.support.arrays import Floats
from duelbudget.support.files import write_text
from duelbudget.support.words import said_once
from duelbudget.votes.tally import WINNER_BY_FIT


def describe_matrices(design: Design, instances: Mapping[str, Parts]) -> Output:
    notes, warnings = [], []

    def sources() -> Iterator[Source]:
        return ((instance, point, *instances[key]) for instance, point, key in design.sources())

    for instance, point, preferences, costs in sources():
        notes += [(named(instance, point), text) for text in (*preferences.notes, *costs.notes)]
        warnings += [(instance, text) for text in (*preferences.warnings, *costs.warnings)]
    tables = [*arm_tables(sources()), *situation_tables(sources())]
    told = Notes(notes=said_once(notes, 6), warnings=said_once(warnings, 6))
    told.technical = [text for text in told.warnings if WINNER_BY_FIT in text]
    return Output(tables, told)


def write_matrices(design: Design, instances: Mapping[str, Parts], folder: Path) -> Iterator[Path]:
    keys = {matrix_name(instance, point): key for instance, point, key in design.sources()}
    for name, key in keys.items():
        preferences, _ = instances[key]
        arms, situations = preferences.arms, preferences.situations
        text = as_csv(["arm", *arms], _rows(arms, preferences.matrix))
        yield write_text(folder / f"{name}.csv", text)
        if situations:  # every context's or phase's matrix, one below the other
            each = zip(situations.names, situations.matrices, strict=True)
            rows = ([label, *row] for label, matrix in each for row in _rows(arms, matrix))
            text = as_csv([situations.kind, "arm", *arms], rows)
            yield write_text(folder / f"{situations.kind}s/{name}.csv", text)


def _rows(arms: Sequence[str], matrix: Floats) -> Iterator[list[Any]]:
    return ([arm, *row.tolist()] for arm, row in zip(arms, matrix, strict=True))
