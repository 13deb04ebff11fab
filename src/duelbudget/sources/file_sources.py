"""Preferences and costs that a study reads from files."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Self

import numpy as np
from pydantic import model_validator

from duelbudget.model.costs import Costs
from duelbudget.model.preferences import Preferences
from duelbudget.model.situations import CONTEXT, PHASE
from duelbudget.readers.costs import CostTable, read_costs
from duelbudget.readers.options import CostFile, FileOptions, PreferenceFile
from duelbudget.readers.preferences import read_tally
from duelbudget.readers.rows import TableSource
from duelbudget.readers.votes import VoteRows
from duelbudget.sources.context_features import FeatureFile
from duelbudget.sources.cost_sources import CostSource
from duelbudget.sources.fetch import ensure_file
from duelbudget.sources.situation_votes import Weights, shrunk_preferences
from duelbudget.sources.source import Folders, PreferenceSource
from duelbudget.support.arrays import Floats
from duelbudget.support.errors import KeyedError
from duelbudget.support.locations import data_path
from duelbudget.votes.tally import Tally


def table_source(options: FileOptions, folders: Folders) -> TableSource:
    """What `file` names: a DataFrame of a study in memory, or a file, downloaded if need be."""
    frame: TableSource | None = folders.frames.get(options.file)
    if frame is not None:
        return frame
    path = data_path(folders.study, options.file)
    ensure_file(path, options.url, options.sha256)
    return path


class PreferencesFromFile(PreferenceFile, PreferenceSource):
    weights: Weights = "votes"
    features: FeatureFile | None = None

    @model_validator(mode="after")
    def _keys_have_situations(self) -> Self:
        if self.features and not self.context:
            raise KeyedError("features", "only contexts have them. Name their `context` column.")
        if "weights" in self.model_fields_set and not (self.context or self.date):
            raise KeyedError(
                "weights",
                "only contexts and phases have them. Name a column with `context` or `date`, or "
                "weight the votes with `sample_weight`.",
            )
        return self

    def known_arms(self) -> tuple[str, ...] | None:
        return tuple(self.arms) if self.arms else None

    def situations(self) -> tuple[str | None, int]:
        if self.context:
            return CONTEXT, 1
        return (PHASE if self.date else None), 1

    def may_have_votes(self) -> bool:
        return self.entries not in ("probabilities", "percentages") and not self.fill_blanks

    def tally(self, folders: Folders) -> Tally:
        return folders.once(self, None, lambda: read_tally(table_source(self, folders), self))

    def build(self, folders: Folders) -> Preferences:
        found, (kind, _), features = self.tally(folders), self.situations(), None
        if not (kind and isinstance(found, VoteRows) and found.situation):
            return found.preferences()
        if file := self.features:
            features = file.read(table_source(file, folders), found.situation.labels)
        return shrunk_preferences(found, kind, self.weights, features)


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
        return costs.resampling(table.x, table.y)
