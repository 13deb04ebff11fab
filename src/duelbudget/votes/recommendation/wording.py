"""A recommendation in plain sentences, and the warnings that go with it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from duelbudget.support.arrays import Flags, Floats
from duelbudget.support.errors import listing
from duelbudget.support.words import arm_name, counted, cut, joined, percent, plain, whole
from duelbudget.votes.posterior.evidence import FEW_VOTES, weigh
from duelbudget.votes.posterior.sides import Sides
from duelbudget.votes.posterior.votes import Votes
from duelbudget.votes.recommendation.best_mix import SMALLEST_SHARE, BestMix
from duelbudget.votes.recommendation.settling import settling
from duelbudget.votes.recommendation.spending import CallCosts, without_unit

UNSURE = 0.6  # the chance in the best mix below which an arm's place is warned of
NARROW = 0.04  # a score known this well is not thin evidence, even if another ties with it
OPT_IS_THIN = "OPT's mix, which takes the votes at face value, rests on thin evidence"
_FAR_FROM_EVEN, _FAR_FROM_CHANCE = 0.08, 4  # as a share of votes, and in standard errors
_SIGNS = "", "$", "€", "£", "¥"  # units that stand before the number
_MOST_UNSURE, _MOST_CONTEXTS = 3, 6


def amount(value: float, resource: str, digits: int = 3) -> str:
    """A cost with the unit that ends its resource's name, if there is one."""
    number, unit = plain(value, digits), resource.removeprefix(without_unit(resource))[2:-1]
    return f"{unit}{number}" if unit in _SIGNS else f"{number} {unit}"


def in_mix(shares: Floats) -> list[int]:
    """The arms that have a share, largest first."""
    order = np.argsort(-shares, kind="stable").tolist()
    return [arm for arm in order if shares[arm] > SMALLEST_SHARE]


def mix_text(arms: Sequence[str], shares: Floats) -> str:
    used = in_mix(shares)
    parts = [f"{percent(shares[arm] / shares[used].sum())} {arm_name(arms[arm])}" for arm in used]
    return ", ".join(cut(parts))


def slots_text(arms: Sequence[str], slot_shares: Floats) -> str:
    """Slots that cost differently keep the budget only with their own mixes, so each is given."""
    first, second = (mix_text(arms, shares) for shares in slot_shares[[0, -1]])
    return first if first == second else f"{first} in the first slot; {second} in the second"


def summary_sentences(best: BestMix) -> list[str]:
    """The mix, how good it is, and whether that is settled."""
    uses, second = (_uses(best.beliefs.arms, shares) for shares in best.slot_shares[[0, -1]])
    if uses != second:
        uses += f" in the first slot of a duel, and {second} in the second"
    if (contexts := len(best.beliefs.contexts)) > 1:
        uses = f"a mix for each of the {contexts:,} contexts: in all, {uses}"
    limits, (score, low, high) = _limits_text(best), best.score
    digits = 0 if high - low >= 0.02 else 1
    quality = (
        f"That wins about {score:.{digits}%} of duels against a random rival "
        f"(95% interval {low:.{digits}%} to {high:.{digits}%})."
    )
    if not best.keeps_limits:
        mix = f"No mix keeps {limits}; to come closest, use {uses}."
        return [mix, quality, "It is chosen for its costs, so loosen a limit or add a cheaper arm."]
    mix = f"Use {uses}, to keep {limits}." if limits else f"Use {uses}."
    return [mix, quality, _settled_text(best)]


def context_sentences(best: BestMix) -> Iterator[str]:
    """The mixes of the commonest contexts."""
    beliefs = best.beliefs
    if len(beliefs.contexts) == 1:
        return
    for context in np.argsort(-beliefs.weights, kind="stable")[:_MOST_CONTEXTS]:
        mix = slots_text(beliefs.arms, best.solution.shares[context])
        yield f"In context {beliefs.contexts[context]!r}: {mix}."
    if len(beliefs.contexts) > _MOST_CONTEXTS:
        yield f"The table `recommended_mix` has all {len(beliefs.contexts):,} contexts."


def detail_sentences(best: BestMix) -> Iterator[str]:
    """The chances of the mix's arms, the best single arm, and what a call costs."""
    beliefs, resources = best.beliefs, best.resources
    if best.keeps_limits:
        yield _chances_text(best)
        arm = best.best_arm(beliefs.weights)
        if arm is not None and len(in_mix(best.overall_shares)) > 1:
            score, name = beliefs.weights @ beliefs.scores[:, arm], arm_name(beliefs.arms[arm])
            within = " within the limits" if _limits_text(best) else ""
            yield f"The best single arm{within} is {name}, which wins about {score:.0%}."
    for index, resource in enumerate(resources):
        mean = _with_interval(*(amount(value, resource) for value in best.demands[index]))
        if (tail := best.percentile_95(index)) is not None:
            mean += f", and its 95th percentile is {amount(tail, resource)}"
        verdict = "It has no limit"
        if math.isfinite(budget := best.per_call[index]):
            verdict = f"The budget of {amount(budget, resource)} a call {_verdict(best, index)}"
        yield f"The mean {without_unit(resource)} of a call is {mean}. {verdict}."
    for index, limit in enumerate(best.spending.limits, len(resources)):
        resource = resources[limit.resource]
        share = _with_interval(*(f"{value:.1%}" for value in best.demands[index]))
        yield (
            f"The {without_unit(resource)} is above {amount(limit.at_most, resource)} in {share} "
            f"of calls. The limit of {plain(100 - limit.percentile)}% {_verdict(best, index)}."
        )


def mix_warnings(best: BestMix) -> Iterator[str]:
    if not best.keeps_limits:
        yield "no mix keeps within the limits, so the recommended one passes them by least."
    beliefs, used = best.beliefs, best.shares > SMALLEST_SHARE
    votes, thin = beliefs.votes.sum(axis=0), beliefs.thin.any(axis=0)
    needed = (used & beliefs.thin).any(axis=0)
    # Where every arm has few votes, none is thin beside the others.
    few = used.any(axis=0) & ~thin & (votes > 0) & (votes < FEW_VOTES)
    advice = "Gather more votes before you rely on it."
    if arms := _with_votes(beliefs.arms, votes, needed):
        yield f"the recommended mix can keep the limits only with {arms}. {advice}"
    if arms := _with_votes(beliefs.arms, votes, thin & ~needed):
        yield f"too few votes for a share in the recommended mix: {arms}."
    if arms := _with_votes(beliefs.arms, votes, few):
        yield f"the recommended mix rests on thin evidence: {arms}. {advice}"
    sides = dict.fromkeys(evidence.sides for evidence in beliefs.pooled)
    yield from map(_side_text, filter(_is_lopsided, sides))


def vote_warnings(votes: Votes) -> Iterator[str]:
    """The warnings that need no posterior, and so are quick."""
    evidence = weigh(votes)
    if arms := _with_votes(votes.arms, evidence.votes, evidence.thin):
        yield f"the evidence is thin for {arms}."
    if _is_lopsided(evidence.sides):
        yield _side_text(evidence.sides)


def mix_notes(best: BestMix) -> Iterator[str]:
    for evidence in best.beliefs.pooled:
        yield from evidence.dependence.notes()
        if evidence.sides.edge and not _is_lopsided(evidence.sides):
            yield _side_text(evidence.sides)
    if best.unvoted:
        names = listing(best.unvoted, 5)
        yield f"the next pairs include the arms that have a cost and no votes: {names}."
    if best.left_out:
        yield (
            f"the next pairs leave out {counted(best.left_out, 'arm')} with a cost and no votes. "
            "To ask about any, list them as `new_arms` under `recommendation`."
        )


def thin_optimum_warning(best: BestMix, shares: Floats) -> str | None:
    """A warning if OPT's mix rests on few votes. `shares` is by context and arm."""
    beliefs, used = best.beliefs, shares >= 0.01
    overall, votes = beliefs.weights @ shares, beliefs.votes.sum(axis=0)
    if (thin := (used & beliefs.thin).any(axis=0)).any():
        arm = int(np.argmax(overall * thin))
        return (
            f"{OPT_IS_THIN}: {beliefs.arms[arm]!r} takes {percent(overall[arm])} of it on "
            f"{_counted_votes(votes[arm])}. Use the recommended mix."
        )
    if best.spending.limits:  # OPT knows nothing of them, so they would explain any difference
        best = replace(best, spending=CallCosts(best.spending.tables))
    (chance, _), wide = best.over_draws, beliefs.draws.std(axis=0) > NARROW / 4
    unsure = beliefs.weights @ (shares * (used & wide & (chance < UNSURE)))
    if unsure.sum() < 0.1:
        return None
    arm = int(unsure.argmax())
    own = beliefs.weights * shares[:, arm]
    return (
        f"{OPT_IS_THIN}: {beliefs.arms[arm]!r} takes {percent(overall[arm])} of it, but its "
        f"chance of being in the best mix is {percent(own @ chance[:, arm] / own.sum())}."
    )


def _uses(arms: Sequence[str], shares: Floats) -> str:
    first, *rest = in_mix(shares)
    calls = f"{percent(shares[first])} of calls" if rest else "every call"
    parts = [f"{arm_name(arms[arm])} for {percent(shares[arm])}" for arm in rest]
    return joined([f"{arm_name(arms[first])} for {calls}", *parts])


def _limits_text(best: BestMix) -> str:
    names = best.costs.resources
    parts = [
        f"the mean {without_unit(name)} of a call within {amount(limit, name)}"
        for name, limit in zip(names, best.per_call, strict=True)
        if math.isfinite(limit)
    ]
    for position, percentile, at_most in best.spending.limits:
        name, most = without_unit(names[position]), amount(at_most, names[position])
        parts.append(f"the {name} of {plain(percentile)}% of calls within {most}")
    return joined(parts) if parts else ""


def _verdict(best: BestMix, limit: int) -> str:
    if not best.keeps_limits:
        return "is exceeded" if best.binding[limit] else "is kept"
    if best.binding[limit]:
        score, better = best.score[0], best.score[0] + best.gains[limit]
        return (
            f"binds: with a tenth more, the mix would win {better:.1%} of duels, "
            f"against {score:.1%}"
        )
    is_spent = best.solution.used[limit] > 1 - 1e-6
    return "is all spent, but more of it alone would not help" if is_spent else "does not bind"


def _settled_text(best: BestMix) -> str:
    forecast = settling(best).forecast
    better = f"more than {counted(float(plain(100 * best.goal.tolerance)), 'point')} better"
    if forecast and not forecast.votes:
        sure = f"{plain(100 * best.goal.confidence, 6)}% confidence"
        return f"This choice is settled: with {sure}, no other is {better}."
    if settling(best).scores_are_known():
        return "This choice is not settled: it may pass a limit, so measure the cost of more calls."
    text = f"This choice is not settled: another may be {better}"
    if forecast is None:
        return f"{text}."
    costs = zip(forecast.cost.tolist(), best.costs.resources, strict=True)
    parts = [f"a {without_unit(name)} of {amount(cost, name, 2)}" for cost, name in costs if cost]
    paid = f", at {joined(parts)}," if parts else ""
    return f"{text}, and about {plain(forecast.votes, 2)} more votes{paid} would settle it."


def _chances_text(best: BestMix) -> str:
    beliefs, (chance, _) = best.beliefs, best.over_draws
    if len(beliefs.contexts) > 1:
        usual = _chance(float(beliefs.weights @ (best.shares * chance).sum(axis=1)))
        return f"A call goes to an arm of its context's best mix with a chance of {usual}."
    chosen, names = in_mix(best.shares[0]), [arm_name(arm) for arm in beliefs.arms]
    unsure = sorted(chosen, key=lambda arm: chance[0, arm])[:_MOST_UNSURE]
    parts = [f"{_chance(chance[0, arm])} for {names[arm]}" for arm in chosen if arm in unsure]
    rivals = [arm for arm in in_mix(chance[0]) if arm not in chosen][:1]
    others = "".join(f", against {_chance(chance[0, arm])} for {names[arm]}" for arm in rivals)
    return f"The chance of belonging in the best mix is {joined(parts)}{others}."


def _chance(share: float) -> str:
    """A share of the draws, which cannot show that anything is certain."""
    return "over 99%" if share >= 0.995 else percent(share)


def _is_lopsided(sides: Sides) -> bool:
    share = sides.first_won / max(1.0, sides.first_won + sides.second_won)
    is_clear = bool(sides.edge) or abs(sides.surprise) > _FAR_FROM_CHANCE
    return is_clear and max(abs(share - 0.5), abs(sides.edge) / 4) > _FAR_FROM_EVEN


def _side_text(sides: Sides) -> str:
    decided = sides.first_won + sides.second_won
    count = (
        f"the side shown first won {whole(sides.first_won)} of {whole(decided)} decided "
        f"votes ({percent(sides.first_won / decided)})"
    )
    if sides.edge:
        even = percent(1 / (1 + math.exp(-sides.edge)))
        return (
            f"{count}, and would win {even} between equal arms. The recommendation allows for this "
            "position bias; a matrix that takes the votes at face value does not."
        )
    return (
        f"{count}. That is taken as the way the file lists its winners, so no position bias is "
        "allowed for. If it is the order that voters saw, the votes may reflect that alone."
    )


def _with_interval(value: str, low: str, high: str) -> str:
    return value if low == high else f"{value} (95% interval {low} to {high})"


def _with_votes(arms: Sequence[str], votes: Floats, which: Flags) -> str:
    chosen = np.flatnonzero(which).tolist()
    parts = [f"{arms[arm]!r} ({_counted_votes(votes[arm])})" for arm in chosen]
    return joined(parts) if parts else ""


def _counted_votes(count: float) -> str:
    return "1 vote" if count == 1 else f"{whole(count)} votes"
