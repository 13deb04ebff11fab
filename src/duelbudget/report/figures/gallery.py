"""Which figures a study gets: those that it asks for, and then the standard ones.

Nothing here imports Matplotlib, so the workflow can name the figures without drawing them.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from duelbudget.analysis.summary import Item, Summary, by_instance, by_setting, grouped, selected
from duelbudget.model.objectives import short_name
from duelbudget.study.design import COST_PREFIX, DRAW, Design
from duelbudget.study.figures import BY_OBJECTIVE, OF_ANSWERS
from duelbudget.support.files import safe_name

Options = Mapping[str, Any]  # an entry of a study's `figures`, or as much of one as a kind needs
MOST_PANELS = 12
OVER_TIME = "reward", "regret", "spend"
OVER_GRIDS = "sweep", "distribution"  # the kinds that replace the standard figures of a sweep


@dataclass(frozen=True)
class Drawing:
    """One figure to draw. These fields and the study's numbers decide all of it."""

    name: str
    kind: str
    summaries: Sequence[Summary]
    options: Options
    by_default: bool = True  # or else only when it is asked for by name

    @property
    def objective(self) -> str:
        return str(self.options["objective"])


def gallery(
    design: Design, summaries: Sequence[Summary], curves: Sequence[Options]
) -> dict[str, Drawing]:
    """Every figure by a file name of its own, whether or not it is drawn by default."""
    sweeps = (figure for figure in design.figures.values() if figure["kind"] in OVER_GRIDS)
    covered = {(s.instance, s.policy) for figure in sweeps for s in selected(summaries, figure)}
    defaults = {"style": design.style, "objective": design.objectives[0], "title": ""}
    drawings: dict[str, Drawing] = {}
    for drawing in (
        *_requested(design, summaries),
        *_of_answers(design, [summary for summary in summaries if summary.outcomes]),
        *_over_time(design, [summary for summary in summaries if not summary.point]),
        *_sweeps(design, [s for s in summaries if (s.instance, s.policy) not in covered]),
        *_of_instances(design, curves),
    ):
        name = safe_name(drawing.name)
        while name in drawings:
            name += "_"
        drawings[name] = replace(drawing, name=name, options={**defaults, **drawing.options})
    return drawings


def first_problems(design: Design) -> dict[str, int]:
    """The index of each instance's first grid point."""
    places = grouped(range(len(design.problems)), lambda index: design.problems[index].instance)
    return {instance: indices[0] for instance, indices in places.items()}


def shown_by(design: Design, summaries: Sequence[Summary], figure: Options) -> list[Summary]:
    keeps_curves = figure["kind"] in OVER_TIME and design.study["sweep_checkpoints"] != 1
    shows_sweeps = keeps_curves or figure["kind"] in (*OVER_GRIDS, "identification", "own")
    return [s for s in selected(summaries, figure) if shows_sweeps or not s.point]


def _requested(design: Design, summaries: Sequence[Summary]) -> Iterator[Drawing]:
    for name, figure in design.figures.items():
        kind, shown = figure["kind"], shown_by(design, summaries, figure)
        if kind == "quality_cost":
            yield from _quality_cost(design, name, figure, kept=True)
        elif kind == "own" or (kind == "total_regret" and shown):  # each is one page, however long
            yield Drawing(name, kind, shown, figure)
        else:
            for suffix, page in _pages_of(shown, kind == "identification"):
                yield Drawing(name + suffix, kind, page, figure | {"label": name})


def _is_kept(
    design: Design, start: str, subject: str = "", of_regret: Sequence[Summary] = ()
) -> bool:
    """Whether `standard_figures` lists `start`, alone or with this objective or instance.

    `of_regret` are the summaries in a figure of regret. It is left out if all seek an answer.
    """
    if of_regret and all(summary.outcomes for summary in of_regret):
        return False
    kept = design.study.get("standard_figures", True)
    return kept if isinstance(kept, bool) else start in kept or f"{start}_{subject}" in kept


def _of_answers(design: Design, summaries: Sequence[Summary]) -> Iterator[Drawing]:
    for suffix, page in _pages_of(summaries, settings_apart=True):
        is_free = all(design.problems[summary.problem].free for summary in page)
        for name in OF_ANSWERS:
            measure = name.replace("cost", "rounds") if is_free else name
            kept = _is_kept(design, name) or _is_kept(design, measure)
            yield Drawing(measure + suffix, "identification", page, {"y": measure}, kept)


def _over_time(design: Design, plain: Sequence[Summary]) -> Iterator[Drawing]:
    for objective in design.objectives:
        short, options = short_name(objective), {"objective": objective}
        for suffix, page in _pages_of(summary for summary in plain if objective in summary.scores):
            for kind in BY_OBJECTIVE:
                kept = _is_kept(design, kind, short, page)
                yield Drawing(f"{kind}_{short}{suffix}", kind, page, options, kept)
    for suffix, page in _pages_of(s for s in plain if design.problems[s.problem].has_budget):
        yield Drawing(f"spend{suffix}", "spend", page, {}, _is_kept(design, "spend", "", page))


def _sweeps(design: Design, summaries: Sequence[Summary]) -> Iterator[Drawing]:
    for instance, own in by_instance(summaries).items():
        for objective in design.objectives:
            scored = [summary for summary in own if objective in summary.scores]
            # Draws have no order, so a line through them would mean nothing.
            are_draws = all(list(summary.point) == [DRAW] for summary in scored)
            start, kind = ("draws", "distribution") if are_draws else ("sweep", "sweep")
            fixed = [summary for summary in scored if not summary.point]
            swept = (summary for summary in scored if summary.point)
            # Policies that are not swept themselves share a figure; each swept one has its own.
            figures = grouped(swept, lambda summary: summary.policy if summary.policy_point else "")
            for policy, points in figures.items():
                name = "_".join(filter(None, (start, instance, policy, short_name(objective))))
                kept = _is_kept(design, start, instance, points + fixed)
                yield Drawing(name, kind, points + fixed, {"objective": objective}, kept)


def _quality_cost(design: Design, name: str, figure: Options, kept: bool) -> Iterator[Drawing]:
    unswept = {p.instance: at for at, p in enumerate(design.problems) if not p.point and not p.free}
    problems = [unswept[label] for label in figure.get("instances", unswept) if label in unswept]
    for suffix, page in _pages(problems):
        yield Drawing(name + suffix, "quality_cost", [], {**figure, "problems": page}, kept)


def _of_instances(design: Design, curves: Sequence[Options]) -> Iterator[Drawing]:
    """Figures of the problems themselves, which need no runs."""
    yield from _quality_cost(design, "quality_cost", {}, _is_kept(design, "quality_cost"))
    sources = design.sources()
    one_matrix = {name for name, at, _ in sources if all(key.startswith(COST_PREFIX) for key in at)}
    for instance, first in first_problems(design).items():
        if instance in one_matrix:
            kept = _is_kept(design, "matrix", instance)
            yield Drawing(f"matrix_{instance}", "matrix", [], {"problem": first}, kept)
        if kind := design.instances[design.problems[first].instance_key].situation_kind:
            kept = _is_kept(design, f"{kind}s", instance)
            yield Drawing(f"{kind}s_{instance}", "situations", [], {"problem": first}, kept)
    for instance, own in grouped(curves, lambda curve: curve["instance"]).items():
        for curve in own:
            number = f"_{curve['position'] + 1}" if curve["has_others"] else ""
            options = {"curve": curve, "curves": own}
            kept = _is_kept(design, "budget_curve", instance)
            yield Drawing(f"budget_curve_{instance}{number}", "budget_curve", [], options, kept)


def _pages(panels: Sequence[Item]) -> Iterator[tuple[str, Sequence[Item]]]:
    """In groups that fit one figure, each with its file name's suffix."""
    for number, first in enumerate(range(0, len(panels), MOST_PANELS), 1):
        yield f"_{number}" if number > 1 else "", panels[first : first + MOST_PANELS]


def _pages_of(
    summaries: Iterable[Summary], settings_apart: bool = False
) -> Iterator[tuple[str, list[Summary]]]:
    """A panel is an instance, or else one setting of its swept keys."""
    panels = by_setting(summaries) if settings_apart else [*by_instance(summaries).values()]
    for suffix, page in _pages(panels):
        yield suffix, [summary for panel in page for summary in panel]
