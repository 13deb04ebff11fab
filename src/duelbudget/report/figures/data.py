"""What a study's figures are drawn from, and how they name and rank its policies."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from duelbudget.analysis.summary import Summary, by_policy, final_rewards
from duelbudget.model.runs import Runs
from duelbudget.report.figures.gallery import Drawing, gallery
from duelbudget.report.figures.line_styles import LineStyle, line_style
from duelbudget.report.figures.style import current_style, display_name
from duelbudget.study.design import Experiment, Point, named, value_text
from duelbudget.study.full_names import FULL_NAMES
from duelbudget.study.study_runs import StudyRuns
from duelbudget.support.errors import InputError, suggest

Rows = Sequence[Mapping[str, Any]]
MOST_LISTED = 30  # policies, in a note


@dataclass(frozen=True)
class FigureData(StudyRuns):
    advice: Mapping[str, Any]
    summaries: list[Summary]
    fits: Rows  # the table of slopes

    @cached_property
    def drawings(self) -> dict[str, Drawing]:
        return gallery(self.design, self.summaries, self.advice["curves"])

    def drawing(self, name: str) -> Drawing:
        if name not in self.drawings:
            raise InputError(f"there is no figure {name!r}. {suggest(name, self.drawings)}")
        return self.drawings[name]

    def runs(self, summary: Summary) -> Runs:
        return self.runs_of(self._experiments[summary.key])

    def with_runs(self, summaries: Sequence[Summary]) -> list[Summary]:
        """With each run's final reward, which a stored summary lacks."""
        read = self.read(self._experiments[summary.key] for summary in summaries)
        rewards = {each.key: final_rewards(runs, self.design.objectives) for each, runs in read}
        return [replace(summary, final_rewards=rewards[summary.key]) for summary in summaries]

    def rows(self, name: str, instance: str) -> Rows:
        """Of one of the recommendation's tables."""
        tables = (table for table in self.advice["tables"] if table["name"] == name)
        rows = (dict(zip(t["columns"], row, strict=True)) for t in tables for row in t["rows"])
        return [row for row in rows if row["instance"] == instance]

    def title(self, problem: int) -> str:
        """Of a panel that shows the instance as a whole."""
        instance = self.design.problems[problem].instance
        situations = self.problem(problem).situations
        return f"{display_name(instance)}, mean over {situations.kind}s" if situations else instance

    def line_style(self, policy: str) -> LineStyle:
        return line_style(policy, self.design.study["policies"][policy], vars(current_style()))

    @cached_property
    def _experiments(self) -> dict[str, Experiment]:
        return {experiment.key: experiment for experiment in self.design.scored()}


@dataclass
class Caption:
    """What the job that draws a figure tells the page of it."""

    text: str
    warnings: list[str]
    renameable: list[str]  # its texts that a style's `names` can replace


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

    return [own[0] for own in sorted(by_policy(summaries).values(), key=mean)]
