"""Writing a study's archive, from current results only."""

import os
import re
import shlex
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from jinja2 import Environment, PackageLoader

from duelbudget.api.archive.anonymity import Clue, findings, name_clues, path_clues
from duelbudget.api.archive.gathering import Gathered, UsedFile
from duelbudget.api.archive.index import FONTS, INDEX, RESULTS, Index, is_archive, write_archive
from duelbudget.api.archive.workspace import Workspace, run_module
from duelbudget.pipeline.layout import PLAN
from duelbudget.pipeline.plan import Plan
from duelbudget.pipeline.planning import make_plan
from duelbudget.pipeline.provenance import all_records, current_records
from duelbudget.support.errors import InputError, listing
from duelbudget.support.files import read_json, write_text
from duelbudget.support.fingerprint import file_digest
from duelbudget.support.locations import RAW_DATA, find_study
from duelbudget.support.words import counted, cut

# Matrices restate the data, which may not be ours to pass on. The rest is the workflow's own.
PACKED_RESULTS = "tables/", "figures/", "survey/", "report.html"


def pack(study: str, archive: Path, results: Path, cores: str, blind: bool) -> None:
    file = find_study(study)
    if archive.is_dir() or (archive.exists() and not is_archive(archive)):
        raise InputError(f"{archive} exists, and is not an archive to replace. Name a new file.")
    plan = _finished_plan(file.parent.resolve() / file.name, results, cores)
    gathered, manifest = Gathered(plan), read_json(plan.folder / "manifest.json")
    index = Index(
        study=gathered.study,
        working_directory=gathered.working_directory,
        import_path=gathered.import_path,
        versions=manifest["versions"],
        code=manifest["code"],
        downloads=dict(sorted(gathered.downloads.items())),
        files={},
    )
    own = sorted(gathered.files.keys() - gathered.downloads.keys())
    places = [plan.folder.resolve(), *(each.source.parent for each in gathered.files.values())]
    paths, names = (path_clues(places), name_clues()) if blind else ([], [])
    with TemporaryDirectory(prefix="duelbudget-") as scratch:
        space = Workspace(Path(scratch).resolve(), index)
        _copy(gathered.files, space.files)
        if gathered.renamed:
            _rename_paths(space.study, gathered.renamed)
            print(f"The archive's study has relative paths for {listing(gathered.renamed, 4)}.")
        _refuse_clues(space.files, dict.fromkeys(own, paths + names))
        if not space.is_complete():
            raise InputError(
                "a copy of the study does not stand alone, so nothing was packed. Let its code "
                "name each file from `Path(__file__).parent`, with no absolute path or `~`."
            )
        made = _results(_rerun(plan, space, cores) if gathered.renamed else plan.folder)
        _copy(made, space.files)
        # Our own words may spell a name, as the column `mark` does.
        _refuse_clues(space.files, {n: paths + names if "/own_" in n else paths for n in made})
        pages = Environment(loader=PackageLoader(__package__, ""), trim_blocks=True)
        readme = pages.get_template("README.md.jinja").render(index=index, index_name=INDEX)
        write_text(space.files / "README.md", readme)
        for name in ("README.md", *own, *sorted(made)):
            index.files[name] = file_digest(space.files / name)
        write_archive(archive, space.files, index)
    print(*_describe(archive, index, manifest["simulated_with"]), sep="\n")


def _describe(archive: Path, index: Index, simulated_with: list[dict[str, str]]) -> Iterator[str]:
    if fonts := [Path(name).name for name in index.files if name.startswith(f"{FONTS}/")]:
        yield f"Warning: it holds the fonts {listing(fonts, 4)}. Check that you may pass them on."
    if any(not used.items() <= index.versions.items() for used in simulated_with):
        yield (
            "Warning: some runs were made with another NumPy or Numba, and may not verify. "
            "`duelbudget run STUDY --forcerun simulate` makes them afresh."
        )
    size = archive.stat().st_size
    yield f"Wrote {archive}: {counted(len(index.files), 'file')} in {size:,} bytes."
    yield from (f"  {name}" for name in index.files if not name.startswith(f"{RESULTS}/"))
    yield from (f"  {name}, as an address and a checksum" for name in index.downloads)
    yield f"Before you send it, run: duelbudget verify {shlex.quote(str(archive))}"


def _finished_plan(study: Path, results: Path, cores: str) -> Plan:
    """The study is run first, unless all its results are current."""
    arguments = study, results / study.stem, RAW_DATA / "cars", None
    if _is_finished(plan := make_plan(*arguments)):
        return plan
    print(f"{plan.folder} has no current results, so the study is run first.")
    if not run_module("duelbudget", "run", study, f"--results={results}", "--cores", cores):
        raise InputError("the study did not run, so nothing was packed.")
    if not _is_finished(plan := make_plan(*arguments)):
        raise InputError("the study's files changed while it ran, so nothing was packed.")
    return plan


def _is_finished(plan: Plan) -> bool:
    begun = {record.step for record in all_records(plan.folder) if record.wrote}
    return {*plan.keys, *begun} <= current_records(plan).keys()


def _copy(files: Mapping[str, UsedFile], folder: Path) -> None:
    for name, (source, sha256) in files.items():
        if sha256:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            if file_digest(shutil.copyfile(source, folder / name)) != sha256:
                raise InputError(f"{source} changed while it was being packed. Start again.")


def _rerun(plan: Plan, space: Workspace, cores: str) -> Path:
    """The report quotes the study, so a copy of the results is brought up to date with its text."""
    folder = Path(shutil.copytree(plan.folder, space.results))
    (folder / PLAN).unlink()  # which ties the folder to the study's old place
    if not space.run(cores, "all"):
        raise InputError("a copy of the study did not run, so nothing was packed.")
    return folder


def _results(folder: Path) -> dict[str, UsedFile]:
    """Only what the workflow wrote, since the user may keep other files there."""
    written = (each for record in all_records(folder) for each in record.wrote.items())
    packed = ((name, sha) for name, sha in written if name.startswith(PACKED_RESULTS))
    return {f"{RESULTS}/{name}": UsedFile(folder / name, sha) for name, sha in packed}


def _rename_paths(study: Path, renamed: Mapping[str, str]) -> None:
    """In the text, so that its comments and layout stay. Not at the end of a URL or a `../`."""
    longest_first = "|".join(map(re.escape, sorted(renamed, key=len, reverse=True)))
    text = os.fsdecode(study.read_bytes())
    text = re.sub(rf"(?<![\w./~-])(?:{longest_first})", lambda path: renamed[path[0]], text)
    study.write_bytes(os.fsencode(text))


def _refuse_clues(folder: Path, wanted: Mapping[str, list[Clue]]) -> None:
    found = [text for name in wanted for text in findings(folder / name, name, wanted[name])]
    if found:
        raise InputError(
            f"nothing was packed, since {counted(len(found), 'place')} could show who you are:\n  "
            + "\n  ".join(cut(found))
            + "\nEdit your files, or add --not-blind to pack them as they are."
        )
