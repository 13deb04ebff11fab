"""An instance's validated preferences and costs at one grid point, and building the two."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

import numpy as np
from pydantic import Field

from duelbudget.model.costs import Costs, varying_costs
from duelbudget.model.preferences import Preferences, varying_preferences
from duelbudget.model.situations import check_size
from duelbudget.sources.cost_sources import CostSource
from duelbudget.sources.source import Folders, PreferenceSource
from duelbudget.study.document import Place, within
from duelbudget.study.sections import Positive
from duelbudget.support.errors import InputError, listing
from duelbudget.support.schema import Real, Section


class Entry(Section):
    """A context or a phase that the study writes out, or else the instance's only preferences."""

    preferences: PreferenceSource
    costs: CostSource | None = None
    name: str = ""
    weight: Positive = 1.0
    features: list[Real] = Field(default_factory=list)
    place: Place = ()  # that of its keys, within the instance


@dataclass(frozen=True, eq=False)
class Sources:
    """Arms stand in the order of the first entry. `costs` serve the entries that have none."""

    entries: list[Entry]
    kind: str | None = None  # `context` or `phase`, if the entries are written out as such
    costs: CostSource | None = None
    costs_place: Place = ("costs",)
    code_files: Collection[str] = ()  # what the user's generator read, if one returned these

    @property
    def first_costs(self) -> CostSource:
        """The first entry's costs, whose resources every entry must have."""
        costs = self.entries[0].costs or self.costs
        assert costs is not None
        return costs

    def check(self) -> None:
        """Refuse too many numbers, and costs of other arms, where the study itself shows arms."""
        if arms := self.entries[0].preferences.known_arms():
            self._check_size(len(arms))
            if self.costs:
                with within(*self.costs_place):
                    self.costs.check_arms(arms)
        for entry in self.entries:
            if entry.costs and (arms := entry.preferences.known_arms()):
                with within(*entry.place, "costs"):
                    entry.costs.check_arms(arms)

    def build_entries(self, folders: Folders) -> list[Preferences]:
        first, own = self.entries[0], []
        for entry in self.entries:
            with within(*entry.place, "preferences"):
                own.append(entry.preferences.build(folders))
                if difference := _difference(set(own[-1].arms), set(own[0].arms)):
                    raise InputError(
                        f"the arms differ: unlike {self.kind} {first.name!r}, {self.kind} "
                        f"{entry.name!r} {difference}. Give every {self.kind} the same arms."
                    )
            self._check_size(len(own[0].arms))
        return own

    def join(self, own: list[Preferences]) -> Preferences:
        """The instance's preferences, from those of its entries."""
        if not self.kind:
            return own[0]
        orders = [_order(part.arms, own[0].arms) for part in own]
        preferences = varying_preferences(
            self.kind,
            own[0].arms,
            [entry.name for entry in self.entries],
            np.array([entry.weight for entry in self.entries]),
            np.array([part.matrix[np.ix_(o, o)] for part, o in zip(own, orders, strict=True)]),
            np.array([entry.features for entry in self.entries], dtype=float),
        )
        return replace(
            preferences,
            notes=tuple(dict.fromkeys(note for part in own for note in part.notes)),
            warnings=tuple(dict.fromkeys(warning for part in own for warning in part.warnings)),
        )

    def recipe(self, folders: Folders) -> Callable[[], Preferences] | None:
        """A function that builds the preferences again, if they come from seeds and no file."""
        is_generated = all(hasattr(entry.preferences, "generator") for entry in self.entries)
        return (lambda: self.join(self.build_entries(folders))) if is_generated else None

    def build_costs(self, own: list[Preferences], joined: Preferences, folders: Folders) -> Costs:
        """`own` and `joined` are what `build_entries` and `join` gave."""
        first, situations = self.entries[0], joined.situations
        names = situations.names if situations else ()
        parts: list[Costs] = []
        if self.costs and not all(entry.costs for entry in self.entries):
            is_one_order = all(part.arms == joined.arms for part in own)
            known = is_one_order and bool(first.preferences.known_arms())
            with within(*self.costs_place):
                parts = self.costs.build_each(joined, folders, names, known)
        if situations is None:
            return parts[0]
        table = np.arange(len(names)) % max(1, len(parts))  # each one's position among `parts`
        for index, (entry, preferences) in enumerate(zip(self.entries, own, strict=True)):
            with within(*entry.place, "costs"):
                if entry.costs:
                    known = bool(entry.preferences.known_arms())
                    (costs,) = entry.costs.build_each(preferences, folders, [entry.name], known)
                    table[index] = len(parts)
                    parts.append(_reordered(costs, _order(preferences.arms, joined.arms)))
                if (units := parts[table[index]].resources) != parts[table[0]].resources:
                    raise InputError(
                        f"{self.kind} {entry.name!r} pays in {listing(units)}, but {first.name!r} "
                        f"in {listing(parts[table[0]].resources)}. Give each the same resources, "
                        "in the same order and with the same `unit`."
                    )
        return varying_costs(parts, table, situations.weights)

    def _check_size(self, arms: int) -> None:
        if self.kind:
            with within(*self.entries[0].place[:-1]):
                check_size(self.kind, len(self.entries), arms, len(self.entries[0].features))


def _difference(arms: set[str], expected: set[str]) -> str:
    faults = {"has": sorted(arms - expected), "lacks": sorted(expected - arms)}
    return " and ".join(f"{verb} {listing(names, 5)}" for verb, names in faults.items() if names)


def _order(arms: tuple[str, ...], wanted: tuple[str, ...]) -> list[int]:
    places = {arm: place for place, arm in enumerate(arms)}
    return [places[arm] for arm in wanted]


def _reordered(costs: Costs, order: list[int]) -> Costs:
    spans = costs.spans[:, order] if costs.spans.size else costs.spans
    measured = costs.measured[:, order]
    return replace(costs, centre=costs.centre[:, order], spans=spans, measurements=measured)
