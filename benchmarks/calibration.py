"""How honest and how quick the recommendation is. docs/recommendation.md gives the results.

Usage: calibration.py coverage|dependent|columns|contexts|gains|pairs|settled
           [--trials N] [--first-seed N]
       calibration.py size
       calibration.py llmfao --data FOLDER_OF_LLMFAO
"""

import argparse
import resource
import time
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy.optimize import linprog
from scipy.special import expit, logit
from truths import (
    DEPENDENT,
    FAMILIES,
    Family,
    borda,
    generate,
    mean_chances,
    meaningless_columns,
    restating_columns,
    with_columns,
)

import duelbudget
from duelbudget.model.costs import Costs
from duelbudget.report.recommendation import recommend_from_votes
from duelbudget.sources.generators import BradleyTerry, NearTies
from duelbudget.votes.identification.stopping import Goal
from duelbudget.votes.posterior.draws import fit_posterior
from duelbudget.votes.posterior.votes import Votes
from duelbudget.votes.recommendation.beliefs import interval

BUDGETS = 0.5, 0.8, 1.2  # for a duel, taken in turn; a call costs from 0.1 to 0.9


def fixed_costs(means):
    means = np.reshape(means, (len(means), -1))
    return Costs(np.stack([means, means]), means.max(axis=0), np.zeros(means.shape[1]))


def true_score(recommendation, arms, scores):
    return sum(share * scores[arms.index(arm)] for arm, share in recommendation.mix.items())


def covered(recommendation, arms, scores):
    """The share of arms whose interval holds the true score, and whether the mix's does."""
    table = recommendation.arms.set_index("arm").loc[list(arms)]
    return (
        np.mean((table.score_low <= scores) & (scores <= table.score_high)),
        recommendation.score_low <= table.share @ scores <= recommendation.score_high,
    )


def rate(found):
    """A mean over seeds, with its standard error."""
    return f"{np.mean(found):.1%} ± {100 * np.std(found) / len(found) ** 0.5:.1f}"


def coverage(family, seeds):
    """By seed: the share of the arms that are covered, and whether the mix is."""
    found = []
    for seed in seeds:
        matrix, votes, costs = generate(family, np.random.default_rng(seed))
        budget = np.array([BUDGETS[seed % len(BUDGETS)]])
        recommendation = recommend_from_votes(votes, fixed_costs(costs), budget)
        found.append(covered(recommendation, votes.arms, borda(matrix)))
    return np.transpose(found)


def widths(votes):
    draws = fit_posterior(votes).draw_scores(2000, np.random.default_rng(0))
    return np.diff(interval(draws), axis=0)[0]


def widening(family, make_columns, seeds):
    """By seed, the intervals' mean width with more columns, over their width without."""
    found = []
    for seed in seeds:
        rng = np.random.default_rng(seed)
        _, votes, _ = generate(family, rng)
        more = with_columns(votes, make_columns(votes, rng))
        found.append(widths(more).mean() / widths(votes).mean())
    return np.array(found)


def context_gain(family, contexts, seed):
    """The claimed and held-out gains a round, and the latter's sd, if a context holds whole groups.

    The contexts are in truth alike, so any gain is false.
    """
    rng = np.random.default_rng(seed)
    _, votes, _ = generate(family, rng)
    table, coarsest = table_of(votes), next(iter(votes.candidates.values()), None)
    table["kind"] = (np.arange(len(table)) if coarsest is None else coarsest) % contexts
    instance = {"preferences": {"votes": table, "context": "kind"}, "costs": {"mean": 0.1}}
    study = duelbudget.load({"instances": {"it": instance | {"horizon": 1, "budget": 1}}})
    optimum = duelbudget.solve(study.problem("it"))
    return optimum.value - optimum.fixed_value, *optimum.held_out_gain


def table_of(votes):
    names = np.array(votes.arms, dtype=object)
    outcomes = np.array(["model_b", "tie", "model_a"], dtype=object)[(2 * votes.share).astype(int)]
    columns = {"model_a": names[votes.first], "model_b": names[votes.second], "winner": outcomes}
    return pd.DataFrame(columns | dict(votes.candidates))


def context_votes(contexts, difference, rng, arms=10, votes_each=200, voters=None):
    """Each context's true matrix, and votes that have a `context`.

    `voters` may be "nested", for eight in each context, or "crossed", for eight in all of them.
    """
    strengths = rng.normal(0, 0.7, arms) + rng.normal(0, difference, (contexts, arms))
    matrices = expit(strengths[:, :, None] - strengths[:, None])
    context = rng.integers(contexts, size=contexts * votes_each)
    first, second = random_pairs(arms, len(context), rng)
    gaps, columns = strengths[context, first] - strengths[context, second], {}
    if voters:
        voter = rng.integers(8, size=len(context)) + 8 * context * (voters == "nested")
        tastes = rng.normal(0, 0.7, (8 * contexts, arms))
        gaps, columns = gaps + tastes[voter, first] - tastes[voter, second], {"voter": voter}
        matrices = mean_chances(strengths[:, :, None] - strengths[:, None], 0.7)
    won = (rng.random(len(context)) < expit(gaps)).astype(float)
    votes = Votes(tuple(map(str, range(arms))), first, second, won, np.ones(len(won)))
    return matrices, with_columns(replace(votes, context=context), columns)


def routed(votes, contexts):
    """The recommendation for equally common contexts."""
    costs = fixed_costs(np.linspace(0.1, 0.9, len(votes.arms)))
    weights = {f"context {index}": 1 for index in range(contexts)}
    return recommend_from_votes(votes, costs, np.array([0.8]), contexts=weights)


def context_coverage(contexts, difference, seeds, **keys):
    """By seed, the coverage of the arms' scores in each context, and of the whole routed mix's."""
    found = []
    for seed in seeds:
        matrices, votes = context_votes(contexts, difference, np.random.default_rng(seed), **keys)
        whole = routed(votes, contexts)
        each = list(zip(whole.contexts.values(), map(borda, matrices), strict=True))
        arms_covered = np.mean([covered(own, votes.arms, scores)[0] for own, scores in each])
        true = np.mean([true_score(own, votes.arms, scores) for own, scores in each])
        found.append((arms_covered, whole.score_low <= true <= whole.score_high))
    return np.transpose(found)


def context_widening(seed):
    """The same as `widening`, for the arms' intervals in each of six contexts."""
    rng = np.random.default_rng(seed)
    _, votes = context_votes(6, 0.7, rng)
    plain, more = (
        np.diff(interval(routed(each, 6).best.beliefs.draws), axis=0).mean()
        for each in (votes, with_columns(votes, meaningless_columns(votes, rng)))
    )
    return more / plain


def random_pairs(arms, count, rng):
    first = rng.integers(arms, size=count)
    return first, (first + rng.integers(1, arms, count)) % arms


def losses(family, seed, batches, batch):
    """What the mix loses to the best after more votes: on the next pairs, and on random ones."""
    rng = np.random.default_rng(seed)
    matrix, start, costs = generate(family, rng)
    scores, budget = borda(matrix), np.array([BUDGETS[seed % len(BUDGETS)]])
    best = -linprog(-scores, [costs], budget / 2, [np.ones(len(costs))], [1]).fun
    found = []
    for is_aimed in (True, False):
        votes = start
        for _ in range(batches):
            if is_aimed:
                pairs = recommend_from_votes(votes, fixed_costs(costs), budget).next_pairs(batch)
                first, second = np.array([list(map(votes.arms.index, pair)) for pair in pairs]).T
            else:
                first, second = random_pairs(family.arms, batch, rng)
            won = rng.random(batch) < matrix[first, second]
            more = {"first": first, "second": second, "share": won, "weight": np.ones(batch)}
            votes = replace(votes, **{k: np.append(getattr(votes, k), v) for k, v in more.items()})
        final = recommend_from_votes(votes, fixed_costs(costs), budget)
        found.append(best - true_score(final, votes.arms, scores))
    return found


def until_settled(matrix, seed, batch, *, is_aimed=True, tolerance=0.1, ties=0, bias=0, tasks=None):
    """Whether the first settled answer is wrong, its votes, and the forecast after five batches.

    With `tasks`, each batch is on a new one, which moves every arm's strength by about 0.4. They
    are `groupings` if they are declared, and otherwise `candidates`.
    """
    rng, arms, none = np.random.default_rng(seed), len(matrix), np.zeros(0, np.int64)
    votes = Votes(tuple(map(str, range(arms))), none, none, 1.0 * none, 1.0 * none)
    (first, second), forecast = random_pairs(arms, batch, rng), np.nan
    for look in range(1, 10**6):
        task = rng.normal(0, 0.4 * bool(tasks), arms)
        chance = expit(logit(matrix[first, second]) + bias + task[first] - task[second])
        point = rng.random(batch)
        won = np.where(abs(point - chance) < ties / 2, 0.5, point < chance)
        more = {"first": first, "second": second, "share": won, "weight": np.ones(batch)}
        votes = replace(votes, **{k: np.append(getattr(votes, k), v) for k, v in more.items()})
        if tasks:
            votes = replace(votes, **{tasks: {"task": np.arange(look).repeat(batch)}})
        first, second = random_pairs(arms, batch, rng)
        with suppress(duelbudget.InputError):  # the first votes may leave groups unconnected
            found = recommend_from_votes(
                votes, fixed_costs([1] * arms), np.full(1, np.inf), goal=Goal(tolerance=tolerance)
            )
            if found.settled:
                scores = borda(matrix)
                is_wrong = scores.max() - true_score(found, votes.arms, scores) > tolerance
                return is_wrong, look * batch, forecast
            if look == 5:
                forecast = look * batch + found.votes_to_settle
            if is_aimed:
                first, second = np.array(found.next_pairs(batch), dtype=np.int64).T


def near_ties(arms, lead):
    return NearTies(generator="near_ties", arms=arms, lead=lead).build().matrix


def report_settled(seeds):
    close = partial(near_ties, lead=0.101)
    ranking = BradleyTerry(generator="bradley_terry", arms=8, spread=0.7).build().matrix
    # Tasks flatten the chances, so that a lead of 0.107 is one of 0.101 over all tasks.
    for name, matrix, batch, keys in (
        ("2 arms", close(2), 5, {}),
        ("4 arms", close(4), 20, {}),
        ("10 arms, random pairs", close(10), 60, {"is_aimed": False}),
        ("4 arms, ties and a favoured side", close(4), 20, {"ties": 0.3, "bias": 0.8}),
        ("4 arms, new tasks, declared", near_ties(4, 0.107), 40, {"tasks": "groupings"}),
        ("4 arms, new tasks, not declared", near_ties(4, 0.107), 40, {"tasks": "candidates"}),
        ("a ranking of 8, to 0.02", ranking, 100, {"tolerance": 0.02}),
    ):
        wrong, votes, forecast = np.array(
            [until_settled(matrix, s, batch, **keys) for s in seeds]
        ).T
        low, middle, high = np.nanquantile(votes / forecast, [0.1, 0.5, 0.9])
        print(
            f"{name}: {rate(wrong)} wrong after {votes.mean() / batch:.0f} batches of {batch}, "
            f"which is {middle:.1f} ({low:.1f} to {high:.1f}) times the forecast",
            flush=True,
        )


def llmfao_votes(folder):
    table = pd.read_csv(folder / "crowd-comparisons.csv")
    arms = pd.Index(sorted({*table.left, *table.right}))
    share = table.winner.map({"left": 1, "tie": 0.5, "right": 0}).to_numpy()
    sides = arms.get_indexer(table.left), arms.get_indexer(table.right)
    durations = pd.read_json(folder / "results.jsonl", lines=True).groupby("name").duration.mean()
    votes = Votes(tuple(arms), *sides, share, np.ones(len(table)))
    unread = table.drop(columns=["left", "right", "winner"])
    return with_columns(votes, unread), durations[arms].to_numpy()[:, None]


def in_half(codes, seed):
    return np.isin(codes, np.random.default_rng(seed).permutation(np.unique(codes))[::2])


def halves_agree(votes, costs, seed):
    """How often an arm's scores on two halves of the prompts agree within their 95% intervals."""
    is_first, rng = in_half(votes.candidates["prompt"], seed), np.random.default_rng(seed)
    one, other = (
        fit_posterior(votes.take(np.flatnonzero(half)), costs).draw_scores(2000, rng)
        for half in (is_first, ~is_first)
    )
    low, high = interval(one - rng.permutation(other))
    return np.mean((low <= 0) & (high >= 0))


def held_out_brier(votes, costs, seed):
    """Fit half of the comparisons, and score the mean matrix on the other half's votes."""
    is_fitted = in_half(votes.candidates["id"], seed)
    matrix = fit_posterior(votes.take(np.flatnonzero(is_fitted)), costs).matrix
    return np.mean((matrix[votes.first, votes.second] - votes.share)[~is_fitted] ** 2)


def timed(votes_file, costs):
    """CPU seconds from a study's files to the whole recommendation."""
    instance = {"preferences": {"file": str(votes_file)}, "costs": costs, "horizon": 1000}
    budget = 8000 if "file" in costs else 0.8
    began = time.process_time()
    study = duelbudget.load({"instances": {"timed": instance | {"budget_per_round": budget}}})
    loaded = time.process_time()
    recommendation = duelbudget.recommend(study, "timed")
    parts = recommendation.arms, recommendation.budget_curve, recommendation.next_pairs(100)
    assert all(map(len, parts))
    seconds = f"load {loaded - began:.1f} s, recommend {time.process_time() - loaded:.1f} s"
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return f"{seconds}, {peak:,.0f} MB"


def report_size():
    groups = {"voters": 5000, "taste": 0.3, "tasks": 2000, "shift": 0.3}
    rng = np.random.default_rng(0)
    _, votes, costs = generate(Family(arms=500, votes=10**6, ties=0.3, edge=0.2, **groups), rng)
    with TemporaryDirectory() as folder:
        file = Path(folder) / "votes.csv"
        table_of(with_columns(votes, meaningless_columns(votes, rng))).to_csv(file, index=False)
        means = {"mean": dict(zip(votes.arms, costs.tolist(), strict=True))}
        print(f"500 arms, a million votes, 11 unread columns: {timed(file, means)}")


def report_llmfao(folder, seeds):
    costs = {"file": str(folder / "results.jsonl"), "arm": "name", "columns": "duration"}
    print(f"LLMFAO: {timed(folder / 'crowd-comparisons.csv', costs)}")
    votes, means = llmfao_votes(folder)
    scores = [held_out_brier(votes, means, seed) for seed in seeds]
    print(f"Held-out Brier score {np.mean(scores):.4f}, sd over splits {np.std(scores):.4f}")
    print(f"Halves agree: {rate([halves_agree(votes, means, seed) for seed in seeds])}")


def report_columns(seeds):
    families = {"4 arms": Family(arms=4, votes=2000), "24 arms": Family(votes=5000)}
    found = {}
    for name, family in (families | {"25 tasks": DEPENDENT["25 tasks"]}).items():
        for make in (meaningless_columns, restating_columns):
            found[f"{name}, {make.__name__}"] = widening(family, make, seeds)
    found["6 contexts, meaningless_columns"] = np.array([*map(context_widening, seeds)])
    for name, ratios in found.items():
        print(f"{name}: {rate(ratios - 1)} wider, and over a tenth in {np.mean(ratios > 1.1):.1%}")


def report_gains(seeds):
    for name, family in (
        ("independent votes", Family(arms=8, votes=2400)),
        ("repeated votes", Family(arms=8, votes=2400, repeats=6, agreement=0.9)),
        ("5 voters in each context", Family(arms=8, votes=2400, voters=30, taste=1)),
    ):
        claimed, held_out, sd = np.array([context_gain(family, 6, seed) for seed in seeds]).T
        print(
            f"{name}: a gain is claimed in {rate(claimed > 1e-9)} of files, and without a "
            f"warning in {rate((claimed > 1e-9) & (held_out > sd))}",
            flush=True,
        )


def report_pairs(seeds):
    ranking, cycle = Family(arms=40, votes=800), Family(arms=40, votes=800, spread=0.5, cycle=1)
    for name, family, batches in (
        ("ranking", ranking, 5),
        ("cycle", cycle, 5),
        ("ranking", ranking, 1),
    ):
        found = np.array([losses(family, seed, batches, 2000 // batches) for seed in seeds])
        aimed, random = found.mean(axis=0)
        error = (found[:, 0] - aimed / random * found[:, 1]).std() / len(found) ** 0.5 / random
        print(
            f"{name}, {batches} batch(es): aimed votes lose {aimed:.4f} and random ones "
            f"{random:.4f}, a ratio of {aimed / random:.2f} ± {error:.2f}",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parts = "coverage", "dependent", "columns", "contexts", "gains", "pairs", "settled"
    parser.add_argument("part", choices=(*parts, "size", "llmfao"))
    parser.add_argument("--trials", type=int, default=300)
    parser.add_argument("--first-seed", type=int, default=10_000)
    parser.add_argument("--only", help="one truth of `coverage` or `dependent`, by name")
    parser.add_argument("--data", type=Path, default=Path("data/raw/llmfao"))
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.trials)
    if options.part in ("coverage", "dependent"):
        for name, family in (FAMILIES if options.part == "coverage" else DEPENDENT).items():
            if options.only in (None, name):
                arms, mix = map(rate, coverage(family, seeds))
                print(f"{name}: arms {arms}, mix {mix}", flush=True)
    elif options.part == "contexts":
        cases = [(2, 0.7, None), (12, 0, None), (12, 0.3, None), (12, 1.5, None)]
        for count, spread, voters in [*cases, (6, 0.7, "nested"), (6, 0.7, "crossed")]:
            arms, mix = map(rate, context_coverage(count, spread, seeds, voters=voters))
            name = f"{count} contexts, spread {spread}, voters {voters}"
            print(f"{name}: arms {arms}, mix {mix}", flush=True)
    elif options.part == "columns":
        report_columns(seeds)
    elif options.part == "gains":
        report_gains(seeds)
    elif options.part == "pairs":
        report_pairs(seeds)
    elif options.part == "settled":
        report_settled(seeds)
    elif options.part == "size":
        report_size()
    else:
        report_llmfao(options.data.absolute(), seeds)


if __name__ == "__main__":
    main()
