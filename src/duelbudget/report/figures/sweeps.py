"""Sweeps: lines along a swept key, or heat maps over two."""

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import product
from statistics import fmean
from typing import Any

import numpy as np
from matplotlib.colors import Normalize
from matplotlib.lines import Line2D

from duelbudget.analysis.means import interval, line, mean_measure
from duelbudget.analysis.summary import Summary, by_instance, grouped, swept_keys
from duelbudget.report.figures.data import FigureData, listed, named_at, policy_label, ranked
from duelbudget.report.figures.gallery import MOST_PANELS, Drawing, Options
from duelbudget.report.figures.heat_maps import draw_heat
from duelbudget.report.figures.line_styles import DASHES, MARKERS
from duelbudget.report.figures.lines import Line, PolicyPanel, policy_panels
from duelbudget.report.figures.panels import PanelGrid
from duelbudget.report.figures.style import GREY, GUIDE, current_style, display_name
from duelbudget.report.figures.text import shorten
from duelbudget.report.figures.ticks import log_formatter, tick_text, wants_log
from duelbudget.report.names import marked
from duelbudget.study.design import value_order, value_text
from duelbudget.study.figures import measure_label
from duelbudget.support.words import joined

AXES = {
    "horizon": "horizon T",
    "budget": "budget B",
    "budget_per_round": "budget per round B/T",
    "budget_power": "power of T in the budget",
    "budget_factor": "factor of the budget",
    "arms": "arms K",
    "costs.resources": "resources d",
}
STANDARD: dict[str, Any] = {"y": "regret", "x_unit": 1, "x_label": None, "lines": None}
MOST_MARKERS, MOST_TICKS = 30, 9
STRIPE = "#F6E3E7"
Spots = Mapping[str, float]  # where each value of a swept key lies on its axis, by its text


def draw_sweep(data: FigureData, drawing: Drawing) -> PanelGrid:
    """A panel for each instance. A standard figure has no `x`, and so a panel for each key."""
    figure = STANDARD | dict(drawing.options)
    keys = [figure["x"]] if "x" in figure else [*drawing.summaries[0].point]
    x_labels = {key: figure["x_label"] or _axis_name(key) for key in keys}
    y_label = measure_label(data.design, figure["y"], drawing.objective)
    caption = f"The {y_label} against {joined([*x_labels.values()])}"
    if len(keys) == 2:
        return _draw_heat_maps(drawing, x_labels, caption, y_label)
    if others := {*swept_keys(drawing.summaries)} - {*keys, figure["lines"]}:
        caption += f", averaged over {', '.join(sorted(others))}"
    caption += ". Each panel averages over the other keys." if len(keys) > 1 else "."
    subjects = list(product(by_instance(data.with_runs(drawing.summaries)).values(), keys))
    grid, panels = policy_panels(data, drawing, [own for own, _ in subjects], caption)
    for view in panels:
        own, x = subjects[view.subject]
        _draw_panel(data, view, own, figure | {"x": x})
        for fit in data.fits:
            is_here = (fit["figure"], fit["instance"]) == (figure.get("label"), own[0].instance)
            if is_here and fit["policy"] in view.policies and not fit["reason"]:
                _draw_fit(view, fit, drawing)
        grid.label(view.axes, view.title, x_labels[x], y_label)
    return grid


def _axis_name(key: str) -> str:
    return display_name(key) if key in current_style().names else AXES.get(key, key)


def _values_of(key: str, summaries: Sequence[Summary]) -> list[Any]:
    values = (summary.point[key] for summary in summaries if key in summary.point)
    return sorted({value_text(value): value for value in values}.values(), key=value_order)


def _value_name(value: Any) -> str:
    return (
        tick_text(value) if type(value) is float else shorten(display_name(value_text(value)), 24)
    )


def _draw_heat_maps(
    drawing: Drawing, axes: Mapping[str, str], caption: str, label: str
) -> PanelGrid:
    """`axes` has the two keys, with their labels."""
    swept = [summary for summary in drawing.summaries if summary.point]
    order = ranked(swept, drawing.objective)
    best = list(dict.fromkeys(summary.policy for summary in order))[:MOST_PANELS]
    policies = grouped((s for s in swept if s.policy in best), lambda s: s.policy).values()
    grid = PanelGrid(len(policies), f"{caption}. Darker is better.")
    if left_out := [summary for summary in order if summary.policy not in best]:
        grid.title = f"Not shown, with more regret: {listed(left_out)}"
    sides = [_values_of(key, swept) for key in axes]
    columns, rows = ({value_text(value): at for at, value in enumerate(side)} for side in sides)
    regrets = np.full((len(policies), len(rows), len(columns)), np.nan)
    x_label, y_label = axes.values()
    for panel, cells, own in zip(grid.panels, regrets, policies, strict=True):
        for summary in own:
            across, up = (value_text(summary.point[key]) for key in axes)
            cells[rows[up], columns[across]] = summary.scores[drawing.objective].regret
        for axis, side in zip((panel.xaxis, panel.yaxis), sides, strict=True):
            shown = range(0, len(side), math.ceil(len(side) / 6))
            grid.name_ticks(axis, shown, [_value_name(side[index]) for index in shown])
        title = f"{policy_label(own[0])} on {display_name(own[0].instance)}"
        grid.label(panel, title, x_label, y_label)
    regrets = regrets.round(10)  # or equal ones would differ in colour by their last digits
    scale = Normalize(np.nanmin(regrets), np.nanmax(regrets))
    draw_heat(grid, regrets, label, cmap="viridis", norm=scale, origin="lower")
    return grid


def _draw_panel(data: FigureData, view: PolicyPanel, own: list[Summary], figure: Options) -> None:
    panel, x, split = view.axes, figure["x"], figure["lines"]
    values = _values_of(x, own) or [""]
    is_numeric = all(type(value) in (int, float) for value in values)
    across = [value / figure["x_unit"] for value in values] if is_numeric else range(len(values))
    spots = dict(zip(map(value_text, values), across, strict=True))
    splits = [value_text(value) for value in _values_of(split, own)]
    in_order = sorted(own, key=lambda summary: summary.policy)  # so a policy's lines are together
    by_line = grouped(in_order, lambda s: (s.policy, value_text(s.point.get(split, ""))))
    lines = [_line(data, points, spots, splits, figure) for points in by_line.values()]
    for each in lines:
        view.draw(each, "interval", [x, split])
    if figure["y"] not in own[0].outcomes:
        swept = (summary for summary in own if x in summary.instance_point)
        _mark_benchmarks(view, grouped(swept, lambda s: spots[value_text(s.point[x])]), figure)

    is_power_law = is_numeric and min(across) > 0 and bool(figure.get("fit") or figure.get("guide"))
    if is_power_law or wants_log(across):
        panel.set_xscale("log")
    are_whole = all(type(value) is int and value < 1000 for value in values)
    if not is_numeric:
        view.grid.name_ticks(panel.xaxis, across, [*map(_value_name, values)])
    elif are_whole and figure["x_unit"] == 1 and len(values) <= MOST_TICKS:
        panel.set_xticks(across)
        panel.xaxis.set_major_formatter(tick_text)
    shown = [each for each in lines if each.experiments[0].policy in view.policies]
    if is_power_law and any(max(each.y) > 0 for each in shown):
        panel.set_yscale("log")  # a band that reaches 0 runs down to the axis
        for drawn in panel.lines[: len(lines)]:  # but a line has a gap there
            drawn.set_ydata(np.ma.masked_less_equal(drawn.get_ydata(), 0))
        if figure["guide"]:
            _draw_guide(view, max(shown, key=lambda each: each.y[0]), figure["guide"])


def _line(
    data: FigureData, points: list[Summary], spots: Spots, splits: list[str], figure: Options
) -> Line:
    """A policy not swept over x gets a level line. `splits` has the values of the key `lines`."""
    first, x, split, y = points[0], figure["x"], figure["lines"], figure["y"]
    if x in first.point:
        curve = line(points, x, figure["objective"], y)
    else:
        curve = list(product(spots, [mean_measure(points, figure["objective"], y)]))
    keywords, label = data.line_style(first.policy)._asdict(), policy_label(first)
    if split in first.point:  # hollow markers of growing size, so that lines which coincide show
        nth = splits.index(value_text(first.point[split]))
        keywords |= {"linestyle": DASHES[nth % len(DASHES)], "marker": MARKERS[nth % len(MARKERS)]}
        keywords |= {"markerfacecolor": "none", "markersize": 3.5 + 2.5 * min(nth, 3)}
        label = named_at(label, {split: first.point[split]})
    if len(curve) > (MOST_MARKERS if x in first.point else 1):
        keywords["marker"] = ""
    if others := first.policy_point.keys() - {x, split, x.removeprefix("policy.")}:
        label += f", mean over {', '.join(map(display_name, sorted(others)))}"
    across = [spots[value_text(value)] for value, _ in curve]
    lows, highs = zip(*(interval(estimate, y) for _, estimate in curve), strict=True)
    means = [estimate.mean for _, estimate in curve]
    return Line(points, label, keywords, across, means, lambda: (across, lows, highs))


def _mark_benchmarks(
    view: PolicyPanel, by_spot: Mapping[float, Sequence[Summary]], figure: Options
) -> None:
    """What an even split of the budget earns, and where OPT is infeasible."""
    panel, guides, means, early = view.axes, view.grid.guides, {}, []
    for spot, own in sorted(by_spot.items()):
        scores = [summary.scores[figure["objective"]] for summary in own]
        feasible = (score for score in scores if score.benchmark_kind == "opt")
        if shares := [score.even_split / score.benchmark for score in feasible if score.even_split]:
            means[spot] = fmean(shares)
        if all(score.benchmark_kind == "opt_early_stop" for score in scores):
            early.append(spot)
    for spot in early:
        stripe = Line2D([], [], linestyle="")  # where it is so everywhere, the legend is enough
        if len(early) < len(by_spot) or len(view.grid.panels) > 1:
            stripe = panel.axvline(spot, color=STRIPE, lw=9, zorder=0, solid_capstyle="butt")
        guides["against early-stop OPT"] = stripe
    if means and figure["y"] == "share_of_opt":
        (drawn,) = panel.plot([*means], [*means.values()], color=GUIDE, lw=4, alpha=0.3, zorder=1)
        guides["best mix if each slot gets B/2"] = drawn


def _draw_guide(view: PolicyPanel, top: Line, power: float) -> None:
    """A power law through a line's first point. Only its slope means anything."""
    x = np.geomspace(top.x[0], top.x[-1])  # a style's `x_scale` or `y_scale` may bend it
    (drawn,) = view.axes.plot(x, top.y[0] * (x / x[0]) ** power, color=GREY, linewidth=0.9)
    simple = Fraction(power).limit_denominator(6)
    view.grid.guides[f"guide: slope {simple if abs(simple - power) < 1e-3 else power}"] = drawn


def _draw_fit(view: PolicyPanel, fit: Mapping[str, Any], drawing: Drawing) -> None:
    """`fit` is a row of the table of slopes."""
    ends, guides = np.array([fit["from"], fit["to"]]), view.grid.guides
    x = np.geomspace(fit["from"], fit["to"])
    across, up = x / drawing.options["x_unit"], math.exp(fit["intercept"]) * x ** fit["slope"]
    dash = DASHES[1 + sum("fit, " in guide for guide in guides) % (len(DASHES) - 1)]
    (drawn,) = view.axes.plot(across, up, color="black", linewidth=0.9, linestyle=dash)
    whose = ""
    if len(by_instance(drawing.summaries)) > 1:
        whose += f"{display_name(fit['instance'])}, "
    if len({summary.policy for summary in drawing.summaries}) > 1:
        whose += f"{display_name(fit['policy'])}, "
    slope = f"{fit['slope']:z.2f} ({fit['slope_low']:z.2f} to {fit['slope_high']:z.2f})"
    span = marked(" to ".join(map(log_formatter(*ends), ends)))
    guides[f"{whose}fit, {span}: slope {slope}"] = drawn
