"""The 10-car survey of Abbasnejad, Sanner, Bonilla and Poupart (IJCAI 2013)."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, permutations
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field, TypeAdapter, ValidationError

from duelbudget.model.preferences import Preferences
from duelbudget.readers.tabular.formats import read_records
from duelbudget.support.arrays import Floats
from duelbudget.support.errors import InputError
from duelbudget.support.files import read_json, write_text
from duelbudget.support.locations import RAW_CAR_FILES, SHIPPED_CAR_FILES, SHIPPED_CARS
from duelbudget.votes.tally import Tally

_SOURCE = (
    "https://raw.githubusercontent.com/Xokker/ceteris-paribus/"
    "fe8a3d37acc2de1a04682e1eb6960cc780eb5f58/src/main/resources/exp1-prefs/"
)
_SHA256 = {
    "prefs1.csv": "084c79bed795f25456fd41d34f7ea0b74ad2e3c848460a655b50b863cead3fd1",
    "items1.csv": "36d82ef97ca8c52bf51c5fe8b3b5c0f3848ebc39f9bc162d0768c3a426db2a66",
    "users1.csv": "f1d37859d0979a539fea1669d6f467ab42b51fa69b857c581b05be6b7d5869f0",
}
DOWNLOADS = {name: (_SOURCE + name, sha256) for name, sha256 in _SHA256.items()}
RAW_FILES = {name: DOWNLOADS[name] for name in RAW_CAR_FILES}  # those that the counts come from
CARS = range(1, 11)
CAR_NAMES = tuple(f"car {car}" for car in CARS)
LARGEST_ENGINE = 6.2

_REPAIR = "Restore the original file."
_READINGS = {
    "survey": "Item1 is read as the winner, and control answers are dropped.",
    "cars": "As in the paper's Figure 2, Item2 is read as the winner of an ordinary answer "
    "and Item1 as the winner of a control answer.",
}
_Car = Annotated[int, Field(ge=CARS[0], le=CARS[-1])]
_Count = Annotated[int, Field(ge=0, lt=10**9)]
_Flag = Annotated[int, Field(ge=0, le=1)]
_Litres = Annotated[float, Field(gt=0, le=LARGEST_ENGINE)]
_Answer = tuple[int, int, int]  # the respondent, Item1 and Item2


def write_survey(source: Path, folder: Path) -> list[Path]:
    if source == SHIPPED_CARS:
        texts = {name: (source / name).read_text(encoding="utf-8") for name in SHIPPED_CAR_FILES}
    else:
        texts = preprocess(source)
    return [write_text(folder / name, text) for name, text in texts.items()]


def preprocess(raw_folder: Path) -> dict[str, str]:
    """Return the text of wins.csv, engines.csv and report.json, by name."""
    litres = _engines(raw_folder / "items1.csv", "Item ID", "Engin Capacity")
    ordinary, controls = _answers(raw_folder / "prefs1.csv")
    tallies = [Counter((i, j) for _, i, j in answers) for answers in (ordinary, controls)]
    wins = [(*pair, *(tally[pair] for tally in tallies)) for pair in permutations(CARS, 2)]
    return {
        "wins.csv": _csv("item1,item2,ordinary,control", wins),
        "engines.csv": _csv("car,litres", zip(CARS, litres, strict=True)),
        "report.json": json.dumps(_report(ordinary, controls), indent=2) + "\n",
    }


def survey_tally(folder: Path, reading: str) -> Tally:
    """The wins of car i over car j, from the files that `preprocess` wrote."""
    columns = {"item1": _Car, "item2": _Car, "ordinary": _Count, "control": _Count}
    counts = np.zeros((2, len(CARS), len(CARS)))
    for _, (i, j, *answers) in _rows(folder / "wins.csv", columns):
        counts[:, i - 1, j - 1] += answers
    ordinary, control = counts
    wins = {"survey": ordinary, "cars": ordinary.T + control}[reading]
    np.fill_diagonal(wins, 0)
    report = read_json(folder / "report.json")
    # Only totals are kept, and the respondents answered about equally many questions.
    each = (wins + wins.T).sum(axis=1) / report["respondents"]
    overlap = report["respondents"] * each * (each - 1).clip(0)
    return Tally(CAR_NAMES, wins, [*report["notes"], _READINGS[reading]], overlap=overlap)


def survey_preferences(folder: Path, reading: str) -> Preferences:
    """The matrix of wins / (wins + losses)."""
    tally = survey_tally(folder, reading)
    wins = tally.wins + np.eye(len(CARS))
    for i, j in np.argwhere(wins + wins.T == 0)[:1]:
        raise InputError(f"wins.csv: no answer compares cars {i + 1} and {j + 1}. {_REPAIR}")
    return Preferences(CAR_NAMES, wins / (wins + wins.T), notes=tuple(tally.notes))


def engine_costs(folder: Path) -> Floats:
    """Each car's engine capacity as a share of the largest."""
    litres = _engines(folder / "engines.csv", "car", "litres")
    return np.array([each / LARGEST_ENGINE for each in litres])


def _answers(path: Path) -> tuple[list[_Answer], list[_Answer]]:
    """The ordinary answers, and the control answers."""
    ordinary, controls = list[_Answer](), list[_Answer]()
    columns = {"User ID": _Count, "Item1 ID": _Car, "Item2 ID": _Car, "Is Control": _Flag}
    for place, (user, i, j, is_control) in _rows(path, columns):
        if i == j:
            raise InputError(f"{place}: car {i} is compared with itself. {_REPAIR}")
        (controls if is_control else ordinary).append((user, i, j))
    if not ordinary:
        raise InputError(f"{path.name} holds no ordinary answers. {_REPAIR}")
    return ordinary, controls


def _engines(path: Path, car_column: str, litres_column: str) -> list[float]:
    litres: dict[int, float] = {}
    for place, (car, capacity) in _rows(path, {car_column: _Car, litres_column: _Litres}):
        if car in litres:
            raise InputError(f"{place}: car {car} is listed twice. {_REPAIR}")
        litres[car] = capacity
    if missing := set(CARS) - litres.keys():
        raise InputError(f"{path.name} has no row for car {min(missing)}. {_REPAIR}")
    return [litres[car] for car in CARS]


def _report(ordinary: list[_Answer], controls: list[_Answer]) -> dict[str, Any]:
    users = {user for user, _, _ in ordinary + controls}
    said = set(ordinary)
    repeats = [(u, i, j) for u, i, j in controls if (u, i, j) in said or (u, j, i) in said]
    changed = [repeat for repeat in repeats if repeat not in said]
    steady = {user for user, _, _ in repeats} - {user for user, _, _ in changed}
    cyclic = {
        u
        for u in users
        for i, j, k in combinations(CARS, 3)
        if {(u, i, j), (u, j, k), (u, k, i)} <= said or {(u, j, i), (u, k, j), (u, i, k)} <= said
    }
    agreed = len(repeats) - len(changed)
    asked = {(user, min(i, j), max(i, j)) for user, i, j in said}
    missing = len(users) * len(list(combinations(CARS, 2))) - len(asked)
    return {
        "respondents": len(users),
        "ordinary_answers": len(ordinary),
        "unanswered_questions": missing,
        "dropped": {
            "control_answers": len(controls),
            "why": "They repeat a question, so they would count one opinion twice. "
            "wins.csv tallies them apart.",
        },
        "consistency": {
            "controls_with_an_ordinary_answer": len(repeats),
            "controls_that_agree": agreed,
            "respondents_who_always_agree": len(steady),
            "respondents_with_a_cycle_of_three": len(cyclic),
        },
        "notes": [
            f"{len(users):,} respondents gave {len(ordinary):,} ordinary answers about "
            f"{len(CARS)} cars and left {missing:,} questions unanswered.",
            f"{len(controls):,} control answers (repeated questions) are tallied apart.",
            f"{agreed:,} of the {len(repeats):,} control answers that can be checked agree with "
            f"the respondent's ordinary answer, and {len(steady):,} respondents always agree.",
            f"{len(cyclic):,} respondents put at least one set of three cars in a cycle.",
        ],
    }


def _rows(path: Path, columns: dict[str, Any]) -> Iterator[tuple[str, list[Any]]]:
    """Each row's place in the file, and its numbers. `columns` gives the type of each."""
    if not path.is_file():
        raise InputError(f"{path} cannot be read. {_REPAIR}")
    if (rows := read_records(path, list(columns))) is None:
        names = ", ".join(columns)
        raise InputError(f"{path.name} has no header with the columns {names}. {_REPAIR}")
    types = {name: TypeAdapter(kind) for name, kind in columns.items()}
    for number, cells in rows:
        place, values = f"{path.name}, row {number}", []
        for name, kind in types.items():
            try:  # the survey writes no thousands, so a comma can only be a decimal mark
                values.append(kind.validate_python(cells[name].replace(",", ".")))
            except ValidationError as error:
                fault = f"{cells[name]!r} {error.errors()[0]['msg'].removeprefix('Input ')}"
                raise InputError(f"{place}, column {name!r}: {fault}. {_REPAIR}") from None
        yield place, values


def _csv(header: str, rows: Iterable[Sequence[float]]) -> str:
    return "\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n"
