"""What a study's figures are drawn from, and how they name and rank its policies."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from duelbudget.analysis.summary import Summary, grouped
from duelbudget.model.contract import Optima
from duelbudget.model.costs import Costs
from duelbudget.model.preferences import Preferences
from duelbudget.model.problem import Problem
from duelbudget.model.runs import Runs
from duelbudget.report.figures.gallery import Drawing
from duelbudget.report.figures.line_styles import LineStyle, line_style
from duelbudget.report.figures.style import current_style, display_name
from duelbudget.study.design import Design, Experiment, Point, make_problem, named, value_text
from duelbudget.study.full_names import FULL_NAMES

Rows = Sequence[Mapping[str, Any]]
MOST_LISTED = 30  # policies, in a note


@dataclass(frozen=True)
class FigureData(ABC):
    design: Design
    instances: Mapping[str, tuple[Preferences, Costs]]
    optima: Sequence[Optima]  # by problem
    runs_of: Callable[[Experiment], Runs]
    summaries: list[Summary]
    tables: Mapping[str, Rows]  # `slopes` and the recommendation's, by name
    curves: Rows  # the recommendations' budget curves

    @abstractmethod
    def study_data(self, drawing: Drawing, texts: set[str]) -> Any:
        """What the user's own figure is given. The labels that it shows are added to `texts`."""

    def problem(self, problem: int) -> Problem:
        spec = self.design.problems[problem]
        return make_problem(self.design, spec, self.instances[spec.instance_key])

    def runs(self, summary: Summary) -> Runs:
        key = summary.problem, summary.policy, summary.policy_name
        return self.runs_of(self._experiments[key])

    def with_runs(self, summaries: Sequence[Summary]) -> list[Summary]:
        """With each run's final reward, which a stored summary lacks.

        They are sorted by policy, as files of runs are, so that few are read twice.
        """
        found = []
        for summary in sorted(summaries, key=lambda summary: summary.policy):
            rewards = zip(self.design.objectives, self.runs(summary).reward[:, -1].T, strict=True)
            found.append(replace(summary, final_rewards=dict(rewards)))
        return found

    def rows(self, table: str, instance: str) -> Rows:
        return [row for row in self.tables.get(table, ()) if row["instance"] == instance]

    def title(self, problem: int) -> str:
        """Of a panel that shows the instance as a whole."""
        instance = self.design.problems[problem].instance
        situations = self.problem(problem).situations
        return f"{display_name(instance)}, mean over {situations.kind}s" if situations else instance

    def line_style(self, policy: str) -> LineStyle:
        return line_style(policy, self.design.study["policies"][policy], vars(current_style()))

    @cached_property
    def _experiments(self) -> dict[tuple[int, str, str], Experiment]:
        return {(e.problem, e.policy, named(e.policy, e.point)): e for e in self.design.scored()}


def named_at(name: str, point: Point) -> str:
    """Such as "D-EXP3 (η=0.1)", with the display names of the swept keys and of their values."""
    keys = {display_name(key): display_name(value_text(at)) for key, at in point.items()}
    return named(name, keys)


def instance_title(instance: str, point: Point) -> str:
    return named_at(display_name(instance), point) if point else instance


def policy_label(summary: Summary) -> str:
    """A policy's display name, or else its label, which says if it is an oracle."""
    name = display_name(summary.policy)
    is_usual = name in (summary.policy, FULL_NAMES.get(summary.policy))
    return f"{name} (oracle)" if summary.oracle and is_usual else name


def listed(summaries: Iterable[Summary]) -> str:
    """Their policies' names, for a note. A name may hold a comma."""
    names = list(dict.fromkeys(map(policy_label, summaries)))
    more = [f"and {len(names) - MOST_LISTED:,} more"] if len(names) > MOST_LISTED else []
    return "; ".join(names[:MOST_LISTED] + more)


def ranked(summaries: Iterable[Summary], objective: str, measure: str = "regret") -> list[Summary]:
    """One summary of each policy, and of each point of its sweep, from the least mean up."""

    def mean(own: Sequence[Summary]) -> float:
        if measure == "regret":
            values = [s.scores[objective].regret for s in own if objective in s.scores]
        else:
            values = [value for summary in own for value in summary.outcomes[measure]]
        return float(np.mean(values)) if values else math.inf

    policies = grouped(summaries, lambda summary: summary.policy_name).values()
    return [own[0] for own in sorted(policies, key=mean)]
