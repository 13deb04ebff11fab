"""A study's steps, and where their files are in its folder. The rules name the same files."""

from pathlib import Path
from typing import NamedTuple

LAYOUT = 2  # migrations.py opens the first
PLAN = "store/plan.json"
PROBLEMS = "store/problems.npz"
SIZES = "store/sizes.json"  # the arms and situations of each instance, once its data has been read
OPTIMA = "store/optima.json"
RECOMMENDATIONS = "store/recommendations.json"
# Patterns of the outputs by which Snakemake could take a step for done.
MAIN_OUTPUTS = (
    *("survey/*", "matrices/*", "figures/*", "report.html", "manifest.json"),
    *("tables/arms.*", "tables/opt.*", "tables/recommendation.*", "tables/regret.*"),
    *(PROBLEMS, OPTIMA, RECOMMENDATIONS, "store/summaries.json", "store/figures.json"),
)


class Step(NamedTuple):
    doing: str  # for the lines of progress
    follows: list[str]  # the steps whose outputs it reads
    has_notes: bool = False  # for the report, beside its tables


# By the name of its rule, in order. Each figure is a step too, named `figures/<name>`.
STEPS = {
    "preprocess_survey": Step("reading the car survey", []),
    "build_matrices": Step("building the matrices", ["preprocess_survey"], has_notes=True),
    "solve_optima": Step("solving the programs", ["build_matrices"], has_notes=True),
    "recommend_mix": Step("making the recommendations", ["solve_optima"], has_notes=True),
    "assemble_tables": Step("making the tables", ["solve_optima"], has_notes=True),
    "draw_figures": Step("drawing the figures", ["recommend_mix", "assemble_tables"]),
    "write_report": Step("writing the report", ["draw_figures"]),
}
NOTES_FILES = {name: f"store/notes/{name}.json" for name in STEPS if STEPS[name].has_notes}


def caption_file(folder: Path, figure: str) -> Path:
    return folder / f"store/captions/{figure}.json"
