"""A row for each policy: a measure on each instance, its sum, or its spread over grid points."""

from collections.abc import Collection, Sequence
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import SymmetricalLogLocator

from duelbudget.analysis.estimates import Estimate
from duelbudget.analysis.marks import best_and_tied
from duelbudget.analysis.means import interval, policy_means, summed
from duelbudget.analysis.summary import Summary, by_instance, by_policy, by_setting
from duelbudget.model.objectives import title_of
from duelbudget.report.figures.data import (
    FigureData,
    instance_title,
    named_at,
    policy_label,
    ranked,
)
from duelbudget.report.figures.gallery import Drawing
from duelbudget.report.figures.panels import PanelGrid
from duelbudget.report.figures.style import GUIDE, RULE, current_style
from duelbudget.report.figures.text import font_of, shorten, size_of, width_of
from duelbudget.study.figures import measure_label
from duelbudget.support.arrays import Floats
from duelbudget.support.words import counted, whole

CAPTIONS = {
    "final_regret": "{} at the horizon; less is better. Swept policies have figures of their own.",
    "total_regret": "{} at the horizon, summed for each policy that played every instance; less is "
    "better.",
    "identification": "{}: the mean over the runs, and over any swept seeds.",
}
WIDE = 20  # the ratio of two learners' means that calls for a log axis
MOST_NUMBERED = 3  # panels in which the means are also written
BESIDE = 5  # points, between a whisker and its mean
TIED = "#FFF1C2"


def draw_means(data: FigureData, drawing: Drawing) -> PanelGrid:
    """A dot and a whisker for each policy. The least regrets are marked as the tables mark them."""
    measure = drawing.options.get("y", "regret")
    titles, estimates = zip(*_panels(data, drawing, measure), strict=True)
    label = measure_label(data.design, measure, drawing.objective)
    rows = ranked(drawing.summaries, drawing.objective, measure)
    grid = _grid_of_rows(rows, titles, CAPTIONS[drawing.kind].format(label), label)
    places, sizes = {row.policy_name: place for place, row in enumerate(rows)}, []
    for panel, own in zip(grid.panels, estimates, strict=True):
        at = [places[name] for name in own]
        dots = np.reshape([(e.mean, *interval(e, measure)) for e in own.values()], (-1, 3))
        dots = np.where(np.isnan(dots), dots[:, :1], dots)  # a single run has no interval
        panel.hlines(at, dots[:, 1], dots[:, 2], color=GUIDE, linewidth=0.9)
        # Or a log axis would cut the whiskers short when another reaches 0.
        panel.update_datalim(np.column_stack([dots[:, 1], at]))
        colours = [data.line_style(rows[place].policy).color for place in at]
        panel.scatter(dots[:, 0], at, s=18, color=colours, linewidths=0, zorder=3)
        if len(grid.panels) <= MOST_NUMBERED:
            grid.after_layout.append(partial(_write_means, panel, at, dots))
        learners = {name: each for name, each in own.items() if rows[places[name]].is_ranked}
        if len(learners) > 1:
            for name in best_and_tied(learners):
                stripe = panel.axhspan(places[name] - 0.5, places[name] + 0.5, zorder=0)
                stripe.set(color=TIED, linewidth=0)
                grid.legend["best learner, or tied with it in a test at 5%"] = stripe
        scaled = own if measure.endswith("_to_stop") else learners
        sizes.append([abs(estimate.mean) for estimate in scaled.values()] or [0])

    if not grid.style.x_scale and any(max(own) > WIDE * min(own) for own in sizes):
        grid.caption += " The axis is logarithmic, except near 0."
        for panel, size in zip(grid.panels, sizes, strict=True):
            _log_axis(panel, min(size), max(size))
    else:
        _mark_zero(grid)
    if any(summary.repetitions > 1 for summary in drawing.summaries):
        grid.guides["whisker: 95% interval of the mean"] = Line2D([], [], color=GUIDE, lw=0.9)
    return grid


def _panels(
    data: FigureData, drawing: Drawing, measure: str
) -> list[tuple[str, dict[str, Estimate]]]:
    """The title of each, and its means by the name of a policy."""
    summaries = data.with_runs(drawing.summaries) if measure == "regret" else drawing.summaries
    panels = []
    for own in by_setting(summaries):
        title = instance_title(own[0].instance, own[0].setting)
        panels.append((title, policy_means(own, drawing.objective, measure)))
    if drawing.kind != "total_regret":
        return panels
    means, subtotals = dict(panels), sorted(data.design.study["subtotals"].items())
    sums = [(f"Total of {counted(len(means), 'instance')}", [*means])]
    sums += [(label, own) for label, own in subtotals if set(own) < means.keys()]
    return [(title, summed([means[instance] for instance in own])) for title, own in sums]


def _mark_zero(grid: PanelGrid) -> None:
    if grid.style.x_scale != "log":  # where the line's rounding error would stretch the axis
        for panel in grid.panels:
            panel.axvline(0, **RULE)


def _log_axis(panel: Axes, least: float, most: float) -> None:
    """Linear below the least learner's decade, since a mean can be 0 or less."""
    linear = 10 ** np.floor(np.log10(max(least, most / 1000) or 1))
    panel.update_datalim([(linear, 0), (3 * linear, 0)])  # for two ticks at least
    panel.set_xscale("symlog", linthresh=linear, linscale=0.6)
    panel.autoscale(axis="x")
    if most < 300 * linear:
        panel.xaxis.set_major_locator(SymmetricalLogLocator(None, (1, 3), linear, 10))


def _write_means(panel: Axes, rows: Sequence[int], dots: Floats) -> None:
    """Beside each whisker, on the side that has more of the panel, if that is room enough."""
    (width, height), font = size_of(panel), font_of("xtick.labelsize")
    size, to_share = font.get_size_in_points(), (panel.transScale + panel.transLimits).transform
    if height / abs(np.diff(panel.get_ylim())[0]) < size or width < 12 * size:
        return
    for row, (mean, low, high) in zip(rows, dots, strict=True):
        before, after = width * to_share((low, row))[0], width * (1 - to_share((high, row))[0])
        words = whole(mean).replace("-", "−")
        if max(before, after) < BESIDE + width_of(words, font):
            continue
        end, gap, side = (high, BESIDE, "left") if before < after else (low, -BESIDE, "right")
        text = panel.annotate(words, (end, row), (gap, 0), textcoords="offset points")
        text.set(size=size, color=GUIDE, ha=side, va="center_baseline", in_layout=False)


def draw_distribution(data: FigureData, drawing: Drawing) -> PanelGrid:
    label = f"{title_of(drawing.objective)} regret, % of OPT"
    caption = f"{label}, on every grid point of each instance."
    if not current_style().x_scale:
        caption += " The axis is linear within ±1%."
    rows, instances = ranked(drawing.summaries, drawing.objective), by_instance(drawing.summaries)
    grid = _grid_of_rows(rows, instances, caption, label)
    places = {row.policy_name: place for place, row in enumerate(rows)}
    for panel, own in zip(grid.panels, instances.values(), strict=True):
        for policy, points in by_policy(own).items():
            scores = [summary.scores[drawing.objective] for summary in points]
            lost = [100 * score.regret / score.most_regret for score in scores]
            spread = (np.arange(len(lost)) * 0.618 % 1 - 0.5) * 0.55
            colour, row = data.line_style(points[0].policy).color, places[policy]
            panel.scatter(lost, row + spread, s=7, color=colour, alpha=0.7, linewidths=0)
            panel.vlines(np.nanmedian(lost), row - 0.42, row + 0.42, color="black", linewidth=1.2)
    _mark_zero(grid)
    for panel in grid.panels:
        panel.set_xscale("symlog", linthresh=1, linscale=0.6)
        panel.autoscale(axis="x")
    grid.guides["one grid point"] = Line2D([], [], color=GUIDE, marker="o", linestyle="")
    grid.guides["median"] = Line2D([], [], color="black", marker="|", markersize=9, linestyle="")
    return grid


def _grid_of_rows(
    rows: Sequence[Summary], titles: Collection[str], caption: str, x_label: str
) -> PanelGrid:
    """Panels that all have the same row for each policy."""
    width, height = {1: 5.2, 2: 3.9}.get(len(titles), 2.9), min(27, 0.15 + 0.16 * len(rows))
    grid = PanelGrid(len(titles), caption, width, height, plots_results=True)
    labels = [shorten(named_at(policy_label(row), row.policy_point), 50) for row in rows]
    for index, (panel, title) in enumerate(zip(grid.panels, titles, strict=True)):
        grid.name_ticks(panel.yaxis, range(len(rows)), labels)
        grid.label(panel, title, x_label, "")
        panel.tick_params("y", length=0, labelleft=index % grid.columns == 0)
        panel.set_ylim(len(rows) - 0.4, -0.6)
    return grid
