"""Stored runs: one .npz file for each job, holding blocks of repetitions. See docs/outputs.md."""

import hashlib
import json
import math
import re
import zipfile
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from duelbudget.model.runs import Runs, join, no_answers
from duelbudget.pipeline.batches import Batches, locate_experiments, serves
from duelbudget.study.design import Design, Experiment
from duelbudget.support.errors import InputError
from duelbudget.support.files import atomically
from duelbudget.support.fingerprint import digest_if_present
from duelbudget.support.versions import versions

FORMAT_VERSION = 2
INDEX = "index.json"
BATCH_NAME = "[0-9a-f]{24}"
ZIP_ERRORS = zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, NotImplementedError
# For each user's policy file, as the study names it: what it read and imported, with their hashes.
# No key can hold all of those, since a policy may first read a file while it plays.
Dependencies = dict[str, dict[str, str]]


class DamagedRunsError(InputError):
    def __init__(self, path: Path) -> None:
        super().__init__(
            f"{path} is cut short, damaged or changed. Run the study again to rebuild it."
        )


@dataclass(frozen=True)
class Block:
    """Repetitions `start` up to `stop` of one policy on one instance."""

    key: str
    instance: str
    policy: str
    point: dict[str, Any]
    purpose: str
    start: int
    stop: int
    runs: Runs


class StoredRuns:
    """Called with an experiment, it gives its repetitions in order, from whichever files."""

    def __init__(self, design: Design, batches: Batches, files: Iterable[Path]) -> None:
        self._design, self._files = design, {file.stem: file for file in files}
        self._places = {
            design.experiments[i].key: own for i, own in locate_experiments(batches).items()
        }
        self._blocks = lru_cache(maxsize=3)(self._read_blocks)

    def __call__(self, experiment: Experiment) -> Runs:
        checkpoints = slice(-1, None) if experiment.checkpoints == 1 else slice(None)
        pieces = []
        for name, task in self._places[experiment.key]:
            for block in self._blocks(name).get(experiment.key, ()):
                usable = serves(self._design, experiment, len(block.runs.checkpoints))
                if usable and block.start <= task.start and task.stop <= block.stop:
                    rows = slice(task.start - block.start, task.stop - block.start)
                    pieces.append(block.runs.take(rows, checkpoints))
                    break
            else:
                raise DamagedRunsError(self._files[name])
        return join(pieces)

    def first_batch(self, experiment: Experiment) -> str:
        """Experiments that are read in this order need each file once."""
        return self._places[experiment.key][0][0]

    def _read_blocks(self, name: str) -> dict[str, list[Block]]:
        by_key: dict[str, list[Block]] = {}
        for block in read_runs(self._files[name]):
            by_key.setdefault(block.key, []).append(block)
        return by_key


def run_files(folder: Path) -> list[Path]:
    """The files of runs in a folder. Any other file there is the user's."""
    return sorted(path for path in folder.glob("*.npz") if re.fullmatch(BATCH_NAME, path.stem))


def write_runs(
    path: Path, blocks: Sequence[Block], script: str, dependencies: Dependencies
) -> None:
    stored = [_arrays_of(block.runs) for block in blocks]
    entries = [
        {name: value for name, value in vars(block).items() if name != "runs"}
        | {"shapes": {name: array.shape for name, array in arrays.items()}}
        for block, arrays in zip(blocks, stored, strict=True)
    ]
    flat = {
        name: np.concatenate(parts)
        for name in Runs._fields
        if (parts := [arrays[name].ravel() for arrays in stored if name in arrays])
    }
    index = {
        "format_version": FORMAT_VERSION if "answer" in flat else 1,
        "versions": versions("numpy", "numba"),
        "blocks": entries,
        "script": script,
        "dependencies": dependencies,
        "sha256": _checksum(entries, flat),
    }
    with atomically(path) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(INDEX), json.dumps(index))
        for name, array in flat.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def read_runs(path: str | Path) -> list[Block]:
    """Every block of repetitions in one file of stored runs.

    Args:
        path: A file under `results/<study>/runs/`, of this release or an earlier one.

    Raises:
        InputError: If the file is not as the workflow wrote it.
    """
    index = read_index(Path(path))
    blocks, used = [], dict.fromkeys(Runs._fields, 0)
    try:
        with np.load(path, allow_pickle=False) as archive:
            flat = {name: archive[name] for name in Runs._fields if name in archive}
        if "sha256" in index and index["sha256"] != _checksum(index["blocks"], flat):
            raise ValueError
        for entry in index["blocks"]:
            arrays = {}
            for name, shape in entry.pop("shapes").items():
                first, used[name] = used[name], used[name] + math.prod(shape)
                arrays[name] = flat[name][first : used[name]].reshape(shape)
            arrays = no_answers(*arrays["plays"].shape) | arrays
            blocks.append(Block(**entry, runs=Runs(**arrays)))
    except ZIP_ERRORS:
        raise DamagedRunsError(Path(path)) from None
    return blocks


def read_index(path: Path) -> dict[str, Any]:
    try:
        with zipfile.ZipFile(path) as archive:
            index: dict[str, Any] = json.loads(archive.read(INDEX))
        version = index["format_version"]
    except ZIP_ERRORS:
        raise DamagedRunsError(path) from None
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version}, and this duelbudget reads up to "
            f"{FORMAT_VERSION}. Upgrade duelbudget."
        )
    return index


def dependencies_in(index: Mapping[str, Any], design: Design) -> Dependencies:
    """Those of one file of runs, under the name that its policy's file has in the study now.

    That file may have been renamed, or copied to beside other data. It is left out itself, since
    the runs' key holds its hash. A batch has no more than one user's policy.
    """
    if not index["dependencies"]:
        return {}
    [read] = index["dependencies"].values()
    algorithm = design.policies[index["blocks"][0]["policy"]].algorithm
    file = algorithm.rpartition(".py")[0] + ".py"
    own = digest_if_present(Path(design.path).parent / file)
    return {file: {name: sha for name, sha in read.items() if sha != own}}


def dependencies_of(
    design: Design, files: Iterable[Path], others: Dependencies | None = None
) -> Dependencies:
    """All those of these files of runs, and `others`. They must agree."""
    found = dict(others or {})
    for path in files:
        for policy, hashes in dependencies_in(read_index(path), design).items():
            known = found.setdefault(policy, {})
            for name, sha in hashes.items():
                if known.setdefault(name, sha) != sha:
                    raise InputError(
                        f"{policy}: {name} changed while its runs were made. Start again."
                    )
    return found


def _arrays_of(runs: Runs) -> dict[str, np.ndarray]:
    """Those of answers are left out if there are none, as they are in all of format 1."""
    left_out = no_answers(0, 0) if np.isnan(runs.simple_regret).all() else {}
    return {name: array for name, array in runs._asdict().items() if name not in left_out}


def _checksum(entries: list[dict[str, Any]], arrays: Mapping[str, np.ndarray]) -> str:
    """A zip file's own checks are renewed by any program that saves it, and this one is not."""
    checksum = hashlib.sha256(json.dumps(entries).encode())
    for array in arrays.values():
        checksum.update(array.tobytes())
    return checksum.hexdigest()
