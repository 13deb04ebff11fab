"""Running an archive's study afresh, and comparing its tables."""

import glob
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from duelbudget.api.archive.differences import table_differences
from duelbudget.api.archive.gathering import named_files
from duelbudget.api.archive.index import RESULTS, Download, Index, unpack
from duelbudget.api.archive.workspace import MEMBERS, Workspace
from duelbudget.engine.dependencies import ABSENT, CWD_KEY
from duelbudget.pipeline.layout import PLAN
from duelbudget.pipeline.plan import read_plan
from duelbudget.pipeline.runs import dependencies_of
from duelbudget.sources.fetch import ensure_file
from duelbudget.study.document import read_document
from duelbudget.support.code_hashes import package_digest
from duelbudget.support.errors import InputError
from duelbudget.support.fingerprint import digest_if_present
from duelbudget.support.versions import installed_version
from duelbudget.support.words import counted


def verify(archive: Path, cores: str, downloads: Path) -> bool:
    """Whether running it again gives its tables. `downloads` may hold copies of what it fetches."""
    with TemporaryDirectory(prefix="duelbudget-", ignore_cleanup_errors=True) as scratch:
        index = unpack(archive, Path(scratch, MEMBERS))
        space = Workspace(Path(scratch).resolve(), index)
        _refuse_outside_paths(archive, space)
        if not (space.files / RESULTS / "tables").is_dir():
            raise InputError(f"{archive} has no tables, so there is nothing to verify.")
        # Moved out of the study's sight, since no run may lean on what it should give.
        packed = (space.files / RESULTS / "tables").rename(space.folder / "packed")
        print(f"This runs the code in {archive} with your permissions, afresh, in {space.folder}.")
        versions = list(_version_differences(index))
        for difference in versions:
            print(f"Versions differ: {difference}.")
        for name, download in index.downloads.items():
            if download.needed:
                _fetch(download, space.files / name, downloads)
        if not (space.is_complete() and space.run(cores, "tables")):
            raise InputError(f"the study in {archive} did not run, so it is not verified.")
        differences = table_differences(packed, space.results / "tables")
        outside = list(_outside_reads(space))
        tables = counted(len({file.stem for file in packed.iterdir()}), "table")
    if differences:
        cause = " The versions differ too, which may be why." if versions else ""
        verdict = f"Not verified: running it again does not give its {tables}.{cause}"
    elif outside:
        verdict = f"Not verified: the archive alone does not give its {tables}."
    else:
        verdict = f"Verified: running it again gives its {tables}, to the byte."
    print(*differences, *outside, verdict, sep="\n")
    return not (differences or outside)


def _refuse_outside_paths(archive: Path, space: Workspace) -> None:
    """Before any code runs: a path in a study may name a script, or the place for a download."""
    for name in named_files(read_document(space.study).data):
        if not Path(os.path.normpath(space.study.parent / name)).is_relative_to(space.files):
            raise InputError(f"{archive}: its study names {name!r}, which is outside the archive.")


def _outside_reads(space: Workspace) -> Iterator[str]:
    """On its author's machine, a policy may have found a file that a reviewer would not."""
    plan = read_plan(space.results / PLAN)
    for policy, read in dependencies_of(plan.design, plan.run_files()).items():
        home = (space.study.parent / policy).parent
        for key, sha in read.items():
            start = space.working if key.startswith(CWD_KEY) else home
            path = (start / key.removeprefix(CWD_KEY)).resolve()
            if sha != ABSENT and not path.is_relative_to(space.folder):
                yield f"{policy} read {path}, which is outside the archive."


def _version_differences(index: Index) -> Iterator[str]:
    for name, packed in index.versions.items():
        if (here := installed_version(name)) != packed:
            yield f"{name} was {packed}, and is {here or 'not installed'} here"
    is_same_release = index.versions.get("duelbudget") == installed_version("duelbudget")
    if is_same_release and index.code != package_digest():
        yield "duelbudget has the same number here, but other code"


def _fetch(download: Download, path: Path, copies: Path) -> None:
    # A folder of downloads is often made of links, which `rglob` would not follow.
    for folder in (copies, *copies.glob("*/")):
        for copy in folder.rglob(glob.escape(path.name)):
            if digest_if_present(copy) == download.sha256:
                path.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(copy, path)
                return
    print(f"Downloading {download.url}", flush=True)
    try:
        ensure_file(path, download.url, download.sha256)
    except InputError as error:
        raise InputError(
            f"{path.name} could not be downloaded ({error.__cause__ or error}). "
            "Give the folder of a copy with --downloads DIR."
        ) from None
