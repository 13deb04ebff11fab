"""The log-log slopes that a figure's `fit` asks for."""

import math
from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

from duelbudget.analysis.estimates import Estimate
from duelbudget.analysis.means import line, log_log_slope
from duelbudget.analysis.summary import Summary, by_instance, grouped, selected
from duelbudget.report.tables.table import Table, View, frame_of, significant
from duelbudget.study.design import value_text
from duelbudget.support.words import cut

COLUMNS = (
    *("figure", "instance", "policy", "x", "from", "to", "points"),
    *("slope", "slope_low", "slope_high", "intercept", "reason"),
)
FEWEST_POINTS = 3


def slopes(summaries: Sequence[Summary], figures: Mapping[str, Any]) -> list[dict[str, Any]]:
    """A fit for each line and range. One that has no slope has a `reason`."""
    fits, instances = [], by_instance(summaries)
    for name, figure in figures.items():
        for instance in figure["instances"]:
            shown = (s for s in instances.get(instance, ()) if s.policy in figure["policies"])
            policies = grouped(shown, lambda summary: summary.policy)
            for policy, ends in product(policies, figure.get("fit", ())):
                row = name, instance, policy, figure["x"], *_fit(policies[policy], figure, *ends)
                fits.append(dict(zip(COLUMNS, row, strict=True)))
    return fits


def _fit(own: Sequence[Summary], figure: Mapping[str, Any], low: float, high: float) -> list[Any]:
    key, objective = figure["x"], figure["objective"]
    inside = [s for s in own if isinstance(x := s.point.get(key), int | float) and low <= x <= high]
    heights = dict(line(selected(inside, figure), key, objective, figure["y"]))
    if key not in own[0].point:
        reason = f"it is not swept over {key}"
    else:
        reason = _obstacle(heights, len({summary.point[key] for summary in inside}), figure)
    fit = [math.nan] * 4 if reason else log_log_slope(list(heights), list(heights.values()))
    span = min(heights, default=low), max(heights, default=high)  # that was really fitted
    return [*span, len(heights), *fit, reason]


def _obstacle(heights: Mapping[float, Estimate], in_range: int, figure: Mapping[str, Any]) -> str:
    key, needs = figure["x"], f"and a slope needs {FEWEST_POINTS}"
    if in_range < FEWEST_POINTS:
        return f"the range holds {in_range} of its values of {key}, {needs}"
    if len(heights) < FEWEST_POINTS:
        return f"there is a Condorcet winner at {len(heights)} of its values of {key}, {needs}"
    faults = [
        f"{'undefined (OPT is 0)' if math.isnan(y.mean) else significant(y.mean)} "
        f"at {key}={value_text(value)}"
        for value, y in heights.items()
        if not y.mean > 0
    ]
    reason = f"a logarithm needs a mean above 0, but {figure['y']} is {', '.join(cut(faults))}"
    return reason if faults else ""


def slope_warnings(fits: Sequence[Mapping[str, Any]]) -> list[str]:
    return [
        f"Figure {fit['figure']!r} has no slope for {fit['policy']} on {fit['instance']}, "
        f"{span(fit)}: {fit['reason']}."
        for fit in fits
        if fit["reason"]
    ]


def slopes_table(fits: Sequence[dict[str, Any]]) -> Table:
    frame = frame_of([list(fit.values()) for fit in fits], COLUMNS)
    numbers = [("slope", "{slope:.2f}"), ("95% interval", "{slope_low:.2f} to {slope_high:.2f}")]
    if any(frame.reason):
        numbers.append(("why there is none", "{reason}"))
    view = View(
        "Log-log slopes",
        "Least squares on logarithms. The interval is the wider of two: that of the residuals, "
        "which a bend widens, and that of the runs and any swept seeds.",
        frame.assign(span=list(map(span, fits))),
        [("instance", "{instance}"), ("policy", "{policy}"), ("range", "{span}")],
        numbers,
    )
    return Table("slopes", frame, [view])


def span(fit: Mapping[str, Any]) -> str:
    return f"{fit['x']} {fit['from']:,.10g} to {fit['to']:,.10g}"
