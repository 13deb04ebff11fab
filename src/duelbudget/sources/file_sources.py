"""Preferences and costs that a study reads from files."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from duelbudget.model.costs import Costs
from duelbudget.model.preferences import Preferences
from duelbudget.readers.costs import CostTable, read_costs
from duelbudget.readers.options import CostFile, FileOptions, PreferenceFile
from duelbudget.readers.preferences import Contents, read_contents
from duelbudget.readers.rows import TableSource
from duelbudget.sources.cost_sources import CostSource
from duelbudget.sources.fetch import ensure_file
from duelbudget.sources.source import Folders, PreferenceSource
from duelbudget.support.arrays import Floats
from duelbudget.support.errors import KeyedError
from duelbudget.support.locations import data_path


def table_source(options: FileOptions, folders: Folders) -> TableSource:
    """What `file` names: a DataFrame of a study in memory, or a file, downloaded if need be."""
    frame: TableSource | None = folders.frames.get(options.file)
    if frame is not None:
        return frame
    path = data_path(folders.study, options.file)
    ensure_file(path, options.url, options.sha256)
    return path


class PreferencesFromFile(PreferenceFile, PreferenceSource):
    def known_arms(self) -> tuple[str, ...] | None:
        return tuple(self.arms) if self.arms else None

    def build(self, folders: Folders) -> Preferences:
        return self.contents(folders).preferences()

    def contents(self, folders: Folders, *dates: str) -> Contents:
        """What the file holds, with the dates of the named columns."""
        return folders.once(
            self, dates, lambda: read_contents(table_source(self, folders), self, dates)
        )


class CostsFromFile(CostFile, CostSource):
    def resource_count(self) -> int:
        return self.resources

    def in_real_units(self) -> bool:
        return True

    def build_each(
        self, preferences: Preferences, folders: Folders, names: Sequence[str], order_known: bool
    ) -> list[Costs]:
        """With a `context`, the costs in each of the named contexts, all under one ceiling."""
        table = self._table(preferences, folders)
        tables = table.split(names, preferences.arms) if self.context and names else [table]
        has_repeats = any(len(rows) > 1 for own in tables for rows in own.x)
        resampled = has_repeats and self.distribution != "constant"
        each = [self._costs(own, resampled) for own in tables]
        drawn = [costs.observations if resampled else costs.centre.max(axis=0) for costs in each]
        ceiling = self.ceiling(np.concatenate(drawn).max(axis=0))
        warning = "the costs have a `context` and the preferences none, so it is unused."
        unused = (warning,) if self.context and not names else ()
        return [replace(costs, ceiling=ceiling, warnings=costs.warnings + unused) for costs in each]

    def other_arms(self, preferences: Preferences, folders: Folders) -> dict[str, Floats]:
        return self._table(preferences, folders).other_means

    def _table(self, preferences: Preferences, folders: Folders) -> CostTable:
        arms = preferences.arms
        return folders.once(self, arms, lambda: read_costs(table_source(self, folders), self, arms))

    def _costs(self, table: CostTable, resampled: bool) -> Costs:
        slots = table.x, table.y or table.x
        mean, mean_y = np.array([[rows.mean(axis=0) for rows in slot] for slot in slots])
        costs = self.around(mean, mean_y, table.resources)
        costs = replace(costs, notes=table.notes, warnings=table.warnings)
        if not resampled:
            return costs
        if costs.distribution != "constant":
            raise KeyedError(
                "noise_sd" if any(self.noise_sd) else "distribution",
                f"{self.file} has several rows for an arm, which are resampled. Remove this key.",
            )
        lengths = np.array([[len(rows) for rows in slot] for slot in slots], dtype=np.int64)
        observations = np.concatenate([*slots[0], *(table.y or ())])
        ends = lengths.cumsum().reshape(2, -1) if table.y else lengths.cumsum(axis=1)
        spans = np.stack([ends - lengths, ends], axis=2)
        return replace(costs, distribution="resampled", observations=observations, spans=spans)
