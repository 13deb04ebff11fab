"""The manifest: the study, and the files, code and software behind its results."""

import ast
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from duelbudget.engine.dependencies import PACKAGE_KEY, key_path
from duelbudget.pipeline.plan import Plan
from duelbudget.pipeline.runs import Dependencies, dependencies_of, read_index
from duelbudget.study.design import Design
from duelbudget.support.code_hashes import package_digest
from duelbudget.support.versions import distributions_of, versions

FORMAT_VERSION = 1
PACKAGES = "snakemake", "numpy", "scipy", "pandas", "numba", "pulp", "highspy", "matplotlib"


def make_manifest(plan: Plan, runs: list[Path], warnings: list[str]) -> dict[str, Any]:
    design, simulated_with = plan.design, []
    for path in runs:
        if (used := read_index(path)["versions"]) not in simulated_with:
            simulated_with.append(used)
    dependencies = dependencies_of(design, runs)
    files = _code_files(design, dependencies)
    code = {path: path.read_text("utf-8-sig", "replace") for path in files}
    libraries = distributions_of(_imported(code, dependencies))
    return {
        "format_version": FORMAT_VERSION,
        "name": design.name,
        "study": design.study,
        "inputs": [{"file": path.name, "sha256": sha} for path, sha in plan.input_hashes().items()],
        "policy_dependencies": dependencies,
        "code": package_digest(),
        "versions": versions(*PACKAGES, *libraries),
        "simulated_with": simulated_with,
        "runs": sum(experiment.repetitions for experiment in design.experiments),
        "warnings": warnings,
        "sources": [{"file": path.name, "lines": text.split("\n")} for path, text in code.items()],
    }


def _code_files(design: Design, dependencies: Dependencies) -> Iterator[Path]:
    """The user's Python files, with those that a policy first imports while it plays."""
    paths = [*map(Path, design.inputs)]
    for policy, read in dependencies.items():
        folder = (Path(design.path).parent / policy).resolve().parent
        paths += (key_path(key, folder) for key in read)
    return (path.resolve() for path in paths if path.suffix == ".py" and path.is_file())


def _imported(code: dict[Path, str], dependencies: Dependencies) -> set[str]:
    """The top-level modules that the code imports anywhere, but for its own."""
    keys = (key for read in dependencies.values() for key in read if key.startswith(PACKAGE_KEY))
    names = {key.removeprefix(PACKAGE_KEY) for key in keys}
    for text in code.values():
        with suppress(SyntaxError, ValueError):  # a file may be read as data, and never run
            for node in ast.walk(ast.parse(text)):
                if isinstance(node, ast.Import):
                    names |= {alias.name for alias in node.names}
                elif isinstance(node, ast.ImportFrom) and not node.level:
                    names.add(str(node.module))
    own = {path.parent.name if path.stem == "__init__" else path.stem for path in code}
    return {name.partition(".")[0] for name in names} - own
