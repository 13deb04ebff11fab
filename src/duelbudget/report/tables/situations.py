"""Tables about contexts and phases: what holds in each, and what the benchmark plays there."""

from collections.abc import Iterable, Iterator

import numpy as np

from duelbudget.model.objectives.condorcet import NO_WINNER, condorcet_scores
from duelbudget.model.preferences import Preferences
from duelbudget.model.problem import Problem
from duelbudget.model.solution import BENCHMARK_NAMES, Optimum
from duelbudget.report.tables.arms import COSTS, Source
from duelbudget.report.tables.formats import as_csv
from duelbudget.report.tables.optima import SLOTS, SMALLEST_SHARE, Solved
from duelbudget.report.tables.table import ARM, INSTANCE, Table, View, frame_of
from duelbudget.study.design import point_text, value_text
from duelbudget.support.errors import listing
from duelbudget.support.words import counted

MOST_SHOWN = 20  # contexts or phases of one instance, in a table for reading
LABELS = [INSTANCE, ("context or phase", "{situation}")]
ARM_COLUMNS = "instance", "situation", "arm", "borda", "condorcet", *COSTS, "point"


def situation_tables(sources: Iterable[Source]) -> list[Table]:
    """Each context or phase, and each arm in each. There are none if no instance has any."""
    rows, arm_rows = [], []
    for instance, point, preferences, costs in sources:
        if not (situations := preferences.situations):
            continue
        arms, text = preferences.arms, point_text(point)
        tables = costs.by_situation(len(situations))
        for index, name in enumerate(situations.names):
            borda, champion = situations.borda[index], situations.condorcet_winners[index]
            winners = arms[borda.argmax()], "" if champion == NO_WINNER else arms[champion]
            features = situations.features[index].tolist()
            about = situations.weights[index], *winners, value_text(features) if features else ""
            rows.append([instance, situations.kind, name, *about, text])
            scores = zip(arms, borda, condorcet_scores(situations.matrices[index]), strict=True)
            for arm, row in enumerate(scores):
                means = zip(costs.resources, *tables.mean[tables.table[index], :, arm], strict=True)
                priced = [[None] * len(COSTS)] if costs.free else means
                arm_rows += [[instance, name, *row, *cost, text] for cost in priced]
    if not rows:
        return []
    columns = "kind", "situation", "weight", "borda_winner", "condorcet_winner", "features"
    frame = frame_of(rows, ["instance", *columns, "point"])
    view = View(
        "Contexts and phases",
        f"At most {MOST_SHOWN} of each instance are shown; situations.csv has them all.",
        frame.groupby(["instance", "point"]).head(MOST_SHOWN),
        [*LABELS, ("Borda winner", "{borda_winner}"), ("Condorcet winner", "{condorcet_winner}")],
        [("weight", "{weight:.1%}")],
    )
    by_arm = frame_of(arm_rows, ARM_COLUMNS)
    return [Table("situations", frame, [view]), Table("situation_arms", by_arm)]


def matrices_csv(preferences: Preferences) -> str:
    """Every context's or phase's matrix, one below the other."""
    situations, arms = preferences.situations, preferences.arms
    assert situations is not None
    rows = (
        [name, arm, *row]
        for name, matrix in zip(situations.names, situations.matrices, strict=True)
        for arm, row in zip(arms, matrix.tolist(), strict=True)
    )
    return as_csv([situations.kind, "arm", *arms], rows)


def situation_mixture_tables(solved: Iterable[Solved]) -> list[Table]:
    rows = []
    for spec, problem, optima in solved:
        for objective, optimum in optima.items():
            if not (situations := problem.situations) or not optimum.benchmark:
                continue
            shares, point = optimum.benchmark.shares(len(situations)), point_text(spec.point)
            for index, arm in np.argwhere(shares.sum(axis=1) > SMALLEST_SHARE).tolist():
                what, pair = (situations.names[index], problem.arms[arm]), shares[index, :, arm]
                rows.append([spec.instance, objective, *what, *pair.tolist(), point, index])
    if not rows:
        return []
    columns = ["instance", "objective", "situation", "arm", "share_x", "share_y", "point"]
    frame = frame_of(rows, [*columns, "place"])
    view = View(
        "The best mix in each context or phase",
        "The share of each context's or phase's rounds that the Borda benchmark gives each arm. "
        f"At most {MOST_SHOWN} of each instance are shown; situation_mixtures.csv has them all.",
        frame[(frame.objective == "borda") & (frame.place < MOST_SHOWN)],
        [*LABELS, ARM],
        SLOTS,
    )
    return [Table("situation_mixtures", frame[columns], [view])]


def describe_situations(problem: Problem, optimum: Optimum) -> Iterator[str]:
    """What `duelbudget check` says of any contexts or phases, given the Borda optimum."""
    if not (situations := problem.situations):
        return
    dimensions = situations.features.shape[1]
    features = f" with {counted(dimensions, 'feature')}" if dimensions else ""
    shown = "winners" if problem.costs.free else "winners, costs"
    yield (
        f"{counted(len(situations), situations.kind)}{features}: {listing(situations.names, 5)}. "
        f"The {shown} and mix shown here are for the mean over the {situations.kind}s."
    )
    feasible = ((kind, mix) for kind, mix in optimum.mixtures.items() if mix)
    values = (f"{BENCHMARK_NAMES[kind]} {mix.value:z.1f}" for kind, mix in feasible)
    yield f"Benchmarks for Borda reward: {', '.join(values)}."
    if optimum.held_out_gain and optimum.full and optimum.fixed:
        mean, sd = optimum.held_out_gain
        yield (
            f"OPT gains {optimum.full.value - optimum.fixed.value:z.1f} over one fixed mix, and "
            f"{mean:z.1f} ± {sd:.1f} on held-out votes."
        )
