"""Reward, regret and spend over time, with a panel for each instance."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from matplotlib.lines import Line2D

from duelbudget.analysis.estimates import half_width
from duelbudget.analysis.means import mean_draws
from duelbudget.analysis.summary import Summary, by_instance, grouped
from duelbudget.model.objectives import title_of
from duelbudget.model.solution import BENCHMARK_NAMES
from duelbudget.report.figures.data import FigureData, named_at, policy_label
from duelbudget.report.figures.gallery import Drawing
from duelbudget.report.figures.line_styles import LineStyle, shade
from duelbudget.report.figures.lines import Band, Line, PolicyPanel, policy_panels
from duelbudget.report.figures.panels import PanelGrid
from duelbudget.report.figures.style import GREY, RULE, current_style, display_name
from duelbudget.report.figures.ticks import wants_log
from duelbudget.study.design import Point, point_order, point_text
from duelbudget.study.reference import Published, read_reference
from duelbudget.support.arrays import Floats

CAPTIONS = {
    "reward": "{}.",
    "regret": "{} over time: the benchmark's reward so far, less the policy's.",
    "spend": "Budget spent over time. With several resources, the one nearest its limit is shown.",
}
UNDER_A_BUDGET = {
    "reward": " A curve goes flat where the budget runs out.",
    "regret": " A policy that overspends dips below zero at first, and climbs steeply once its "
    "budget is gone.",
}
MOST_PHASES = 12  # whose ends are marked
PUBLISHED_SIZES = (4.8, 6.4, 3.8)  # so that hollow markers at one spot all show


class Curve(NamedTuple):
    """One experiment's, by checkpoint. Only the band of a mean of several reads the single runs."""

    mean: Floats
    sd: Floats
    runs: Callable[[], Floats]


def draw_curves(data: FigureData, drawing: Drawing) -> PanelGrid:
    kind, objective, design = drawing.kind, drawing.objective, data.design
    split, band = drawing.options.get("lines"), drawing.options.get("band", "interval")
    reward = f"cumulative {title_of(objective)} reward"
    label = reward if kind == "reward" else design.regret_name(objective)
    caption = CAPTIONS[kind].format(label)
    if any(design.problems[summary.problem].has_budget for summary in drawing.summaries):
        caption += UNDER_A_BUDGET.get(kind, "")
    instances = [*by_instance(drawing.summaries).values()]
    grid, panels = policy_panels(data, drawing, instances, caption)
    styles = _line_styles(data, drawing.summaries, split)
    published = [p for p in read_reference(design) if (p.measure, p.objective) == (kind, objective)]
    for view in panels:
        panel, own = view.axes, instances[view.subject]
        budget, *others = {tuple(design.problems[summary.problem].budget) for summary in own}
        in_shares = bool(others) or len(budget) > 1
        lines = grouped(own, lambda s: (s.policy, point_text(_line_point(s, split))))
        for key in (key for key in styles if key in lines):
            experiments, first = lines[key], lines[key][0]
            curves = [_curve(data, drawing, experiment, in_shares) for experiment in experiments]
            x, y = first.checkpoints, np.mean([curve.mean for curve in curves], axis=0)
            ends = partial(_band, band, experiments, curves)
            if "log" not in (grid.style.x_scale, grid.style.y_scale) and not wants_log(x):
                x, y = [0, *x], np.append(0, y)
            name = named_at(policy_label(first), _line_point(first, split))
            view.draw(Line(experiments, name, styles[key], x, y, ends), band, [split])
            if not first.point and first.policy in view.policies:
                _draw_published(view, published, first, data.line_style(first.policy))

        if kind == "reward":
            _draw_benchmarks(view, lines.values(), objective)
        elif kind == "spend":
            grid.guides["budget"] = panel.axhline(100 if in_shares else budget[0], **RULE)
            label = "% of the tightest budget" if len(budget) > 1 else "% of the budget"
            if not in_shares:
                label = f"{display_name(data.problem(own[0].problem).costs.resources[0])} spent"
        grid.label(panel, view.title, "round", label, repeat_y=kind == "spend")  # units may differ
        panel.autoscale(axis="y")  # with a margin beyond the level lines too
        _draw_rounds(view, own)
    return grid


def _line_point(summary: Summary, split: str | None) -> Point:
    """The swept keys that tell a policy's lines apart: its own, and the figure's `lines`."""
    point = summary.point
    return {key: point[key] for key in point if key == split or key not in summary.instance_point}


def _line_styles(
    data: FigureData, summaries: Sequence[Summary], split: str | None
) -> dict[tuple[str, str], dict[str, Any]]:
    """Each line's keywords for `plot`, by its policy and point, in the legend's order."""
    styles = {}
    for policy, own in grouped(summaries, lambda summary: summary.policy).items():
        points = sorted((_line_point(summary, split) for summary in own), key=point_order)
        texts = list(dict.fromkeys(map(point_text, points)))
        markers = {"marker": current_style().markers.get(policy), "markevery": 0.12}
        for index, text in enumerate(texts):
            style = shade(data.line_style(policy), index, len(texts))
            styles[policy, text] = style._asdict() | markers
    return styles


def _curve(data: FigureData, drawing: Drawing, experiment: Summary, in_shares: bool) -> Curve:
    if drawing.kind == "spend":
        budget = data.design.problems[experiment.problem].budget
        tightest = int(np.argmax(np.array(experiment.spend_mean)[:, -1] / budget))
        scale = 100 / budget[tightest] if in_shares else 1
        mean, sd = scale * np.array([experiment.spend_mean, experiment.spend_sd])[:, tightest]
        return Curve(mean, sd, lambda: scale * data.runs(experiment).spend[:, :, tightest])
    score = experiment.scores[drawing.objective]
    column = data.design.objectives.index(drawing.objective)
    scale = score.regret_scale if drawing.kind == "regret" else 1
    mean, sd = np.array([score.regret_curve if drawing.kind == "regret" else score.mean, score.sd])
    return Curve(mean, scale * sd, lambda: scale * data.runs(experiment).reward[:, :, column])


def _band(kind: str, experiments: Sequence[Summary], curves: Sequence[Curve]) -> Band:
    means, sds = np.array([(curve.mean, curve.sd) for curve in curves]).swapaxes(0, 1)
    if kind == "sd":  # of one run, at a grid point that is chosen at random
        margin = np.sqrt(means.var(axis=0) + (sds**2).mean(axis=0))
    elif len(experiments) == 1:
        margin = experiments[0].interval * sds[0]
    else:
        margin = half_width(mean_draws(experiments, means, np.array([c.runs() for c in curves])))
    return experiments[0].checkpoints, means.mean(axis=0) - margin, means.mean(axis=0) + margin


def _draw_benchmarks(view: PolicyPanel, lines: Iterable[Sequence[Summary]], objective: str) -> None:
    """A level line for each set of problems that a line averages over."""
    for line in {tuple(experiment.problem for experiment in own): own for own in lines}.values():
        scores = [experiment.scores[objective] for experiment in line]
        name = " or ".join(sorted({BENCHMARK_NAMES[score.benchmark_kind] for score in scores}))
        drawn = view.axes.axhline(fmean(score.benchmark for score in scores), **RULE)
        view.grid.guides[f"mean {name}" if len(line) > 1 else name] = drawn


def _draw_rounds(view: PolicyPanel, own: Sequence[Summary]) -> None:
    """The x axis, and the changes of phase if the experiments have the same few."""
    ends, *others = {tuple(summary.phase_ends) for summary in own}
    if not others and len(ends) <= MOST_PHASES:
        for end in ends[:-1]:
            drawn = view.axes.axvline(end, color=GREY, linewidth=0.6, linestyle="--", zorder=1)
            view.grid.guides["change of phase"] = drawn
    if all(wants_log(summary.checkpoints) for summary in own):
        view.axes.set_xscale("log")
    else:
        view.axes.set_xlim(0, 1.03 * max(summary.checkpoints[-1] for summary in own))
        view.axes.locator_params("x", nbins=5, integer=True)


def _draw_published(
    view: PolicyPanel, published: list[Published], summary: Summary, style: LineStyle
) -> None:
    points = [p for p in published if (p.instance, p.policy) == (summary.instance, summary.policy)]
    if not points:
        return
    place = sorted({point.policy for point in published}).index(summary.policy)
    size = PUBLISHED_SIZES[place % len(PUBLISHED_SIZES)]
    hollow: dict[str, Any] = {"marker": style.marker, "markersize": size, "color": style.color}
    hollow |= {"markerfacecolor": "none", "markeredgewidth": 0.7}
    rounds, means, sds = np.array([(point.round, point.mean, point.sd) for point in points]).T
    view.axes.errorbar(rounds, means, sds, linestyle="", elinewidth=0.6, zorder=3, **hollow)
    view.legend[policy_label(summary)] = Line2D([], [], linestyle=style.linestyle, **hollow)
    spread = " ± 1 sd" if points[0].measure == "reward" else ""
    view.grid.guides[f"markers: published mean{spread}"] = Line2D([], [], linestyle="")
