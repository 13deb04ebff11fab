"""Keys of a style's `names` that rename nothing, which are most likely mistyped."""

from collections.abc import Collection, Iterable, Iterator
from difflib import get_close_matches

from duelbudget.report.figures.data import FigureData
from duelbudget.report.figures.gallery import first_problems
from duelbudget.report.figures.style import TRACE_TEXTS
from duelbudget.study.design import value_text
from duelbudget.study.full_names import FULL_NAMES

CLOSE = 0.8  # of difflib's ratio


def stray_names(data: FigureData, printed: Iterable[str]) -> Iterator[str]:
    """A warning for each key that is no label, and not among the texts that all figures printed."""
    styles = data.design.style, *(f.get("style", {}) for f in data.design.figures.values())
    return _warnings(data, [key for style in styles for key in style.get("names", ())], printed)


def misspelt_labels(data: FigureData, unused: Collection[str]) -> Iterator[str]:
    """For one figure alone. Another may use a key, so it must look like a policy or an instance."""
    labels = [*data.design.policies, *data.design.study["instances"]]
    keys = [key for key in unused if get_close_matches(key, labels, cutoff=CLOSE)]
    return _warnings(data, keys, FULL_NAMES)


def _warnings(data: FigureData, keys: Collection[str], texts: Iterable[str]) -> Iterator[str]:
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
