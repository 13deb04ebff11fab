"""Warnings about a study's figures: what they leave out, and `names` that rename nothing."""

from collections.abc import Collection, Iterable, Iterator
from difflib import get_close_matches

from duelbudget.report.figures.data import FigureData
from duelbudget.report.figures.gallery import first_problems, shown_by
from duelbudget.report.figures.line_styles import look_alikes
from duelbudget.report.figures.style import TRACE_TEXTS
from duelbudget.study.design import value_text
from duelbudget.study.full_names import FULL_NAMES
from duelbudget.support.errors import listing

CLOSE = 0.8  # of difflib's ratio


def omissions(data: FigureData) -> Iterator[str]:
    """A warning for each figure that cannot show all that it asks for, or not distinctly."""
    design = data.design
    yield from look_alikes(design.study["policies"], design.style)
    for name, figure in design.figures.items():
        shown = {summary.instance for summary in shown_by(design, data.summaries, figure)}
        if figure["kind"] == "quality_cost":  # which needs no runs
            shown = {problem.instance for problem in design.problems if not problem.point}
        if figure["kind"] != "own" and (left_out := set(figure["instances"]) - shown):
            yield (
                f"Figure {name!r} leaves out {listing(sorted(left_out))}, for want of a Condorcet "
                "winner or of any run that it could show."
            )


def stray_names(data: FigureData, printed: Iterable[str]) -> Iterator[str]:
    """A warning for each key that is no label, and not among the texts that all figures printed."""
    styles = data.design.style, *(f.get("style", {}) for f in data.design.figures.values())
    return _unknown(data, [key for style in styles for key in style.get("names", ())], printed)


def misspelt_labels(data: FigureData, unused: Collection[str]) -> Iterator[str]:
    """For one figure alone. Another may use a key, so it must look like a policy or an instance."""
    labels = [*data.design.policies, *data.design.study["instances"]]
    keys = [key for key in unused if get_close_matches(key, labels, cutoff=CLOSE)]
    return _unknown(data, keys, FULL_NAMES)


def _unknown(data: FigureData, keys: Collection[str], texts: Iterable[str]) -> Iterator[str]:
    known = {*_labels(data), *texts, *TRACE_TEXTS} if keys else set()
    for key in sorted({*keys} - known):
        near = get_close_matches(key, sorted(known), n=1)
        hint = f"Did you mean {near[0]!r}?" if near else "Correct it, unless a trace logs it."
        yield f"In `names` under `style`, {key!r} is no label, nor a whole text of a figure. {hint}"


def _labels(data: FigureData) -> Iterator[str]:
    design = data.design
    yield from (*design.policies, *design.study["instances"], *design.study.get("subtotals", ()))
    for point in [p.point for p in design.problems] + [e.point for e in design.experiments]:
        yield from (*point, *map(value_text, point.values()))
    for problem in map(data.problem, first_problems(design).values()):
        yield from (*problem.arms, *problem.costs.resources)
        yield from problem.situations.names if problem.situations else ()
