"""`duelbudget run`: Snakemake on one study, and then what it found."""

import argparse
import json
import os
import runpy
import sys
from pathlib import Path

from duelbudget.pipeline.command_line import CommandLine
from duelbudget.pipeline.layout import NOTES_FILES
from duelbudget.support.files import read_json
from duelbudget.support.locations import ROOT, find_study

PROFILES = ROOT / "workflow" / "profiles"
MOST_ROWS, MOST_ANSWERS = 40, 5
DRY_RUN = "--dry*", "-n"
# The other options with which Snakemake runs no job.
ONLY_LOOKING = (
    *("--dag", "--d3dag", "--rulegraph", "--filegraph", "--summary", "--detailed-summary"),
    *("--list*", "--lint", "--report*", "--delete*", "--clean*", "--unlock", "--touch"),
    *("--print-compilation", "--containerize", "--version", "-S", "-D", "-l", "-t", "-v"),
)


def run_study(options: argparse.Namespace, others: list[str]) -> None:
    """`others` are the arguments for Snakemake."""
    study = find_study(options.study)
    config = dict(entry.partition("=")[::2] for entry in options.config)
    results = config.pop("results", options.results)
    # Snakemake reads each value as YAML, so paths are quoted. It would strip quotes at either end.
    for key, path in (("study", study.absolute()), ("results", results)):
        config[key] = f" {json.dumps(str(path), ensure_ascii=False)} "
    arguments = [*others, "--snakefile", str(ROOT / "Snakefile")]
    if profile := options.profile:
        is_bundled = profile in ("slurm", "workflow/profiles/slurm") and not Path(profile).is_dir()
        arguments += ["--profile", str(PROFILES / "slurm") if is_bundled else profile]
    given = CommandLine(arguments)
    if not given.has("--workflow-profile"):
        arguments += ["--workflow-profile", str(PROFILES / "default")]
    if options.cores or not (profile or given.has("--executor", "-e", "--jobs", "-j", "-c")):
        arguments += ["--cores", options.cores or "all"]
    if not given.has(*DRY_RUN, "--quiet", "-q", "--verbose", "--printshellcmds", "-p"):
        arguments += ["--quiet", "rules", "host", "reason"]
    _snakemake([*arguments, "--config", *(f"{key}={value}" for key, value in config.items())])
    if not given.has(*DRY_RUN, *ONLY_LOOKING):
        _conclude(Path(*given.values("--directory", "-d")[-1:], results, study.stem))


def _snakemake(arguments: list[str]) -> None:
    """`python -m snakemake`, in this process, so that a signal or a kill reaches it."""
    sys.argv, start = ["snakemake", *arguments], Path.cwd()
    try:
        runpy.run_module("snakemake", run_name="__main__")
    except SystemExit as ending:
        if ending.code:
            raise
    os.chdir(start)


def _conclude(folder: Path) -> None:
    from duelbudget.api.front_page import where_to_start
    from duelbudget.report.page import Notes

    if not (folder / NOTES_FILES["assemble_tables"]).exists():  # a run up to some earlier target
        return
    saved = (read_json(folder / file) for file in NOTES_FILES.values())
    notes = Notes.from_json(filter(None, saved))
    for table in ("mixtures", "regret", "identification", "identification_over_seeds"):
        for excerpt in notes.excerpts:
            if excerpt.table == table:
                print(f"\n{excerpt.plain_text(MOST_ROWS)}")
    manifest = read_json(folder / "manifest.json")  # which has the figures' warnings too
    for warning in manifest["warnings"] if manifest else notes.warnings:
        print(f"\nWarning: {warning}")
    for answer in notes.answers[:MOST_ANSWERS]:
        sentences = *answer["sentences"], *answer["details"]
        print(f"\nRecommendation for {answer['title']}", *sentences, sep="\n  ")
    print(f"\nTables and figures are in {folder}")
    if manifest:
        print(f"The report is {folder / 'report.html'}")
        print(where_to_start(folder.parent))
