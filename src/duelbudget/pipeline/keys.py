"""Each step's key: a hash of the code and of the part of the study that the step adds.

A step is also stale whenever one before it is, so a key need not repeat what theirs hold.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from duelbudget.analysis.optimum_warnings import copeland_learners
from duelbudget.pipeline.batches import Batches
from duelbudget.study.design import Design
from duelbudget.support.code_hashes import PACKAGE, script_digest
from duelbudget.support.fingerprint import digest, file_digest
from duelbudget.support.locations import SCRIPTS

# The folders of the package that only some steps run.
FIGURE_CODE, POLICY_CODE = PACKAGE / "report" / "figures", PACKAGE / "policies"


def step_keys(design: Design, batches: Batches) -> dict[str, str]:
    """Those of the steps that this study has, in order."""
    study, apart = design.study, {FIGURE_CODE, POLICY_CODE, PACKAGE / "bundled"}
    shared = _code(file for file in PACKAGE.rglob("*.py") if apart.isdisjoint(file.parents))

    def hashes_in(place: Path) -> list[str | None]:
        return [sha for name, sha in design.inputs.items() if Path(name).is_relative_to(place)]

    parts: dict[str, list[Any]] = {}
    if design.survey:
        parts["preprocess_survey"] = [hashes_in(Path(design.survey))]
    parts["build_matrices"] = [design.sources()]
    parts["solve_optima"] = [
        [vars(problem) for problem in design.problems],
        [design.solved_objectives, bool(design.policies), copeland_learners(design)],
        [design.seeks_answer(problem) for problem in design.problems],
    ]
    if design.may_have_votes:
        asked = {label: own.get("recommendation") for label, own in study["instances"].items()}
        parts["recommend_mix"] = [study["seed"], asked]
    parts["assemble_tables"] = [
        [
            (experiment.key, experiment.point, experiment.repetitions, experiment.checkpoints)
            for experiment in design.scored()
        ],
        sorted(batches),
        design.tables and parts.get("recommend_mix"),  # only a user's own table can read those
        study["reference"] and hashes_in(Path(design.path).parent / study["reference"]),
        [design.style.get("names"), study["subtotals"], study["halve_regret"], design.tables],
        # These figures have a table too, which their style does not change.
        {
            name: figure | {"style": None}
            for name, figure in design.figures.items()
            if figure.get("fit") or figure.get("focus")
        },
    ]
    parts["draw_figures"] = [
        [design.figures, design.style, study["policies"], study["standard_figures"]],
        _code([*FIGURE_CODE.rglob("*.py"), SCRIPTS / "draw_figure.py"]),
    ]
    parts["write_report"] = [
        [design.name, design.inputs[design.path]],
        _code([*POLICY_CODE.rglob("*.py"), *PACKAGE.glob("report/*.jinja")]),
    ]
    return {
        step: digest(shared, _code([SCRIPTS / f"{step}.py"]), own) for step, own in parts.items()
    }


def simulate_script() -> str:
    return script_digest(SCRIPTS / "simulate.py")


def _code(files: Iterable[Path]) -> list[str]:
    return sorted(map(file_digest, files))
