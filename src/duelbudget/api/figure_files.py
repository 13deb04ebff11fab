"""Drawing figures into a results folder. Each is a step of its own, whichever job draws it."""

from collections import ChainMap
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path

from duelbudget.api.figures import Figures
from duelbudget.pipeline.failures import plain_errors
from duelbudget.pipeline.layout import caption_file
from duelbudget.pipeline.plan import Plan
from duelbudget.pipeline.provenance import Record
from duelbudget.support.files import write_json


@dataclass(frozen=True)
class FigureFiles:
    plan: Plan
    data: Sequence[Path]  # the problems, the optima, the summaries and any recommendations
    runs: Sequence[Path]

    def write(self, name: str) -> list[Path]:
        """Its PDF, PNG and caption. Nothing is deleted first: another job may be drawing it too."""
        folder, figures = self.plan.folder, self._figures
        rendered = figures.write(name, folder / "figures")
        print(name, *rendered.warnings, sep="\n  ")
        about = {
            "caption": rendered.caption,
            "warnings": rendered.warnings,
            "texts": rendered.texts,
            "curve_of": figures.drawings[name].options.get("curve", {}).get("instance"),
        }
        files = [*rendered.files, write_json(caption_file(folder, name), about)]
        record = Record(folder, f"figures/{name}")
        record.add(files)
        record.append(key=self.plan.keys["draw_figures"], read=record.hashes(self.data[2:]))
        return files

    def write_all(self, processes: int) -> dict[str, list[Path]]:
        """Those that the study draws by default, by name."""
        drawings = self._figures.drawings
        names = [name for name in drawings if drawings[name].by_default]
        for module in ("duelbudget.report.figures.render", "matplotlib.backends.backend_pdf"):
            import_module(module)  # once, before the fork
        # Each worker's copy opens the files again, or all would share one position in each.
        shares = [names[first::processes] for first in range(processes)]
        with ProcessPoolExecutor(processes, get_context("fork")) as pool:
            drawn = ChainMap(*pool.map(replace(self)._write_each, shares))
        return {name: drawn[name] for name in names}

    def _write_each(self, names: list[str]) -> dict[str, list[Path]]:
        with plain_errors():
            return {name: self.write(name) for name in names}

    @cached_property
    def _figures(self) -> Figures:
        return Figures.from_files(self.plan, *self.data, runs=self.runs)
