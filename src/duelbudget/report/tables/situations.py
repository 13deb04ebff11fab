"""What holds in each context or phase."""

from collections.abc import Iterable, Iterator

from duelbudget.model.objectives.condorcet import NO_WINNER, condorcet_scores
from duelbudget.model.problem import Problem
from duelbudget.model.solution import BENCHMARK_NAMES, Optimum
from duelbudget.report.tables.arms import COSTS, Source
from duelbudget.report.tables.table import INSTANCE, Table, View, frame_of
from duelbudget.study.design import point_text, value_text
from duelbudget.support.errors import listing
from duelbudget.support.words import counted

MOST_SHOWN = 20  # contexts or phases of one instance, in a table for reading
SITUATION = "context or phase", "{situation}"
WINNERS = ("Borda winner", "{borda_winner}"), ("Condorcet winner", "{condorcet_winner}")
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
        [INSTANCE, SITUATION, *WINNERS],
        [("weight", "{weight:.1%}")],
    )
    by_arm = frame_of(arm_rows, ARM_COLUMNS)
    return [Table("situations", frame, [view]), Table("situation_arms", by_arm)]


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
    if optimum.held_out_gain and optimum.gain is not None:
        mean, sd = optimum.held_out_gain
        yield (
            f"OPT gains {optimum.gain:z.1f} over one fixed mix, and "
            f"{mean:z.1f} ± {sd:.1f} on held-out votes."
        )
