"""CCB, ECW-RMED and D-TS+ against plain transcriptions, pencil, SciPy and published values."""

import math
from collections import Counter
from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from problems import make_problem, run
from scipy.optimize import linprog
from scipy.special import rel_entr

from duelbudget.model.contract import Setting
from duelbudget.model.pending import WarmStart
from duelbudget.policies import ccb, dts, ecw_rmed
from duelbudget.policies.kernels.leads import kl_from_half

RNG = np.random.default_rng
FREE = np.zeros(1)


def from_upper(*above_diagonal):
    arms = math.isqrt(2 * len(above_diagonal)) + 1
    edge = np.zeros((arms, arms))
    edge[np.triu_indices(arms, 1)] = np.array(above_diagonal) - 0.5
    return 0.5 + edge - edge.T


# Tables 2 and 3 of Komiyama, Honda and Nakagawa, ICML 2016.
CYCLIC = from_upper(0.6, 0.6, 0.6, 0.9, 0.1, 0.9)
GAP = from_upper(0.8, 0.8, 0.51, 0.2, 0.8, 0.2, 0.8, 0.8, 0.8, 0.2)
MULTISOL = from_upper(0.2, 0.8, 0.8, 0.8, 0.2, 0.8, 0.8, 0.8, 0.8, 0.6)


def tournament(arms, seed):
    rng, pairs = RNG(seed), math.comb(arms, 2)
    return from_upper(*(0.5 + rng.choice([-1, 1], pairs) * rng.uniform(0.15, 0.45, pairs)))


def kl(p):
    return rel_entr(p, 0.5) + rel_entr(1 - p, 0.5)


def started(policy, arms, **parameters):
    return policy.start(Setting(arms, 10**6, np.ones(1)), policy.Parameters(**parameters))


def tell(policy, state, wins):
    for winner, loser in np.argwhere(wins):
        for _ in range(wins[winner][loser]):
            policy.update(state, winner, loser, True, FREE, FREE)
    return state


def frequencies(policy, state, draws):
    rng, counts = RNG(0), np.zeros(state.tally.wins.shape)
    for _ in range(draws):
        counts[policy.select(state, rng)] += 1
    return counts / draws


@given(st.floats(0, 1))
def test_kl_from_half_is_scipys(p):
    assert kl_from_half(p) == pytest.approx(kl(p), rel=1e-6, abs=1e-12)
    assert (kl_from_half(p) > 0) == (2 * p - 1 != 0)


def bounds(wins, t, alpha):
    """CCB's U and L, in which x/0 is 1."""
    duels = np.maximum(wins + wins.T, 1)
    mean, radius = np.where(wins + wins.T, [wins / duels, np.sqrt(alpha * np.log(t) / duels)], 1)
    return np.where(np.eye(len(wins)), 0.5, [mean + radius, mean - radius])


class PlainCcb:
    """Lines 6 to 13, in every round. `kept` stands for the random choice in line 9C."""

    def __init__(self, arms):
        self.arms, self.events = range(arms), Counter()
        self.reset()

    def reset(self):
        self.b, self.b_i, self.l_c = set(self.arms), [set() for _ in self.arms], len(self.arms)

    def revise(self, upper, lower, kept):
        high, low = (upper >= 0.5).sum(axis=1) - 1, (lower >= 0.5).sum(axis=1) - 1
        self.c = {i for i in self.arms if high[i] == high.max()}
        if any(lower[i, j] > 0.5 for i in self.arms for j in self.b_i[i]):
            self.events["disproven"] += 1
            self.reset()
        for i in [i for i in self.b if high[i] < low.max()]:
            self.b.remove(i)
            if len(self.b_i[i]) != self.l_c + 1:
                self.b_i[i] = {k for k in self.arms if upper[i, k] < 0.5}
        if not self.b:
            self.events["emptied"] += 1
            self.reset()
        for i in [i for i in self.c if high[i] == low[i]]:
            self.b.add(i)
            self.b_i[i], self.l_c = set(), len(self.arms) - 1 - high[i]
            for j in self.arms:
                if len(self.b_i[j]) < self.l_c + 1:
                    self.b_i[j] = set()
                elif len(self.b_i[j]) > self.l_c + 1:
                    self.events["trimmed"] += 1
                    self.b_i[j] &= kept[j]
                    assert len(self.b_i[j]) in (0, self.l_c + 1)
                    assert self.b_i[j] or high[j] == low[j] == high[i]

    def chances(self, upper, lower):
        chances = np.zeros(upper.shape)
        for firsts, share in ((self.b & self.c or self.c, 2 / 3), (self.c, 1 / 3)):
            for c in firsts:
                for rivals in (self.b_i[c], self.arms):
                    rivals = [j for j in rivals if lower[j, c] <= 0.5]
                    rivals = rivals or [j for j in self.arms if lower[j, c] <= 0.5]
                    best = [j for j in rivals if upper[j, c] == upper[rivals, c].max()]
                    chances[c, best] += share / len(firsts) / 2 / len(best)
        pairs = [(i, j) for i in self.arms for j in self.b_i[i] if upper[i, j] >= 0.5]
        for pair in pairs:
            chances[pair] += 1 / 3 / len(pairs)
        return chances / chances.sum()


def test_ccb_keeps_the_hypotheses_of_its_pseudocode_and_plays_only_its_pairs():
    events = Counter()
    for seed, alpha in product(range(5), (0.06, 0.51)):  # a small α makes false hypotheses
        matrix, rng = tournament(5, seed), RNG(seed)
        state, plain = started(ccb, 5, alpha=alpha), PlainCcb(5)
        for t in range(1, 700):
            x, y = ccb.select(state, rng)
            shortlists = [set(np.flatnonzero(row)) for row in state.shortlist]
            upper, lower = bounds(state.tally.wins, t, alpha)
            plain.revise(upper, lower, shortlists)
            assert (set(np.flatnonzero(state.may_win)), shortlists) == (plain.b, plain.b_i)
            assert plain.chances(upper, lower)[x, y] > 0
            if t % 2:  # as under delay, it also hears of pairs that it would no longer choose
                x, y = rng.integers(5, size=2)
            ccb.update(
                state, x, y, rng.random() < (matrix if t < 150 else matrix.T)[x, y], FREE, FREE
            )
        events += plain.events
    assert set(events) == {"disproven", "emptied", "trimmed"}


def test_ccb_mixes_its_pairs_as_worked_by_pencil():
    # 0 surely beats 1 and 2, and 3 surely beats 1 and 2. That rules out 1 and 2.
    wins = [[0, 4, 4, 0], [0, 0, 0, 0], [0, 0, 0, 0], [0, 4, 4, 0]]
    state = tell(ccb, started(ccb, 4, alpha=0.25), wins)
    expected = np.zeros((4, 4))
    expected[0, 3] = expected[3, 0] = 1 / 2
    assert frequencies(ccb, state, 1000) == pytest.approx(expected, abs=0.05)
    # Now α ln t passes 1, so nothing is sure. Arm 1's shortlist is 0 and 3, and so is arm 2's.
    tell(ccb, state, np.diag([50, 0, 0, 0]))
    expected *= 3 / 4 * (2 / 3 + 1 / 3 * 2 / 4)
    expected[1:3, [0, 3]] = 1 / 4 / 4 + 3 / 4 * (1 / 3 / 4) / 2 / 2
    expected[1, 2] = expected[2, 1] = 3 / 4 * (1 / 3 / 4) / 2
    assert frequencies(ccb, state, 10_000) == pytest.approx(expected, abs=0.012)


def test_ccb_starts_from_earlier_votes():
    pairs, wins = np.array([[0, 1, 0], [1, 2, 0]]), np.array([[3, 1], [40, 2]])
    state = started(ccb, 3)
    ccb.warm_start(state, WarmStart(pairs, wins, np.zeros((0, 2)), np.zeros((0, 1)), FREE))
    # Only 2 is surely beaten. Arm 0 has never met it, and 1 is in doubt against 0 alone.
    expected = np.array([[0, 0, 0.5], [0.5, 0, 0], [0, 0, 0]])
    assert frequencies(ccb, state, 1000) == pytest.approx(expected, abs=0.05)


def test_ccb_trims_a_shortlist_uniformly():
    rng, kept = RNG(0), Counter()
    for _ in range(3000):
        shortlist = np.array([True, False, True, True, True])
        ccb._keep(shortlist, 2, rng)
        kept[tuple(np.flatnonzero(shortlist))] += 1
    assert kept == pytest.approx(dict.fromkeys(combinations([0, 2, 3, 4], 2), 500), rel=0.15)


def sums_of_2(mu, evidence, i1):
    """The left side of every constraint of the paper's set (2)."""
    inferiors = np.flatnonzero(mu[i1] > 0.5)
    losses = (mu < 0.5).sum(axis=1)
    first, second = np.sort(losses)[:2]
    return (
        evidence[i1, list(flipped)].sum() + evidence[i2, list(more)].sum()
        for i2 in set(range(len(mu))) - {i1}
        for limit in range(max(0, first - 1), second + 1)
        for flipped in combinations(inferiors, limit + 1 - first)
        for more in combinations(
            set(np.flatnonzero(mu[i2] < 0.5)) - {i1}, max(0, losses[i2] - limit - (i2 in flipped))
        )
    )


def plain_ecw_rmed(state, alpha, beta, events):
    """Algorithm 1, as a generator of pairs. It borrows the wins, and the program tested below."""
    arms, wins, t = len(state.wins), state.wins, 1
    pairs = [(i, j) for i in range(arms) for j in range(i)]

    def estimates():
        duels = wins + wins.T
        return duels, np.where(duels, wins / np.maximum(duels, 1), 0.5), math.log(max(t, 3))

    def forced():
        duels, mu, log_t = estimates()
        rare, close = duels < alpha * math.sqrt(log_t), abs(mu - 0.5) < beta / math.log(log_t)
        return [pair for pair in pairs if rare[pair] or close[pair]]

    current = pairs
    while True:
        remaining, following = set(current), set()
        for pair in current:
            while forced():
                yield forced()[0]
                t += 1
            yield pair
            duels, mu, log_t = estimates()
            losses = (mu < 0.5).sum(axis=1)
            winners = np.flatnonzero(losses == losses.min())
            q_kl = duels * kl(mu) / log_t
            sure = [i for i in winners if q_kl.max() <= 1 <= min(sums_of_2(mu, q_kl, i))]
            events[bool(sure)] += 1
            best = sure[0] if sure else min(winners, key=lambda i: ecw_rmed.solve(state, i))
            wanted = {(best, best)}
            if not sure:
                ecw_rmed.solve(state, best)
                quota = state.quota + state.quota.T
                wanted |= {p for p in pairs if quota[p] > q_kl[p]}
            remaining.remove(pair)
            following |= wanted - remaining
            t += 1
        current = sorted(following)


def test_ecw_rmed_plays_as_its_pseudocode_does():
    events, skipped = Counter(), 0
    matrices = [CYCLIC, MULTISOL, GAP, from_upper(*[0.7] * 6), tournament(2, 0), tournament(6, 1)]
    for seed, (matrix, (alpha, beta)) in enumerate(product(matrices, [(3, 0.01), (0.7, 0)])):
        state, rng = started(ecw_rmed, len(matrix), alpha=alpha, beta=beta), RNG(seed)
        plain = plain_ecw_rmed(state, alpha, beta, events)
        for t in range(1, 1500):
            x, y = ecw_rmed.select(state, rng)
            assert (x, y) == next(plain)
            skipped += t + 1 < state.settled_until[0]
            ecw_rmed.update(state, x, y, rng.random() < matrix[x, y], FREE, FREE)
    assert min(events[True], events[False], skipped) > 500


def knowing(matrix, duels=100):
    wins = np.rint(duels * matrix).astype(int) * (1 - np.eye(len(matrix), dtype=int))
    state = started(ecw_rmed, len(matrix))
    for winner, loser in np.argwhere(wins):
        state.wins[winner, loser] = wins[winner, loser] - 1
        ecw_rmed._record(state, winner, loser)
    return state, wins / duels + np.eye(len(matrix)) / 2


@settings(max_examples=30, deadline=None)
@given(st.integers(2, 9), st.integers(0, 1000))
def test_ecw_rmeds_program_is_scipys(arms, seed):
    state, mu = knowing(tournament(arms, seed))
    losses, pairs = (mu < 0.5).sum(axis=1), [tuple(pair) for pair in np.argwhere(mu > 0.5)]
    costs = [
        (losses[i] + losses[j] - 2 * losses.min()) / (2 * arms - 2) / kl(mu[i, j]) for i, j in pairs
    ]
    for i1 in np.flatnonzero(losses == losses.min()):
        sets = [[pair] for pair in pairs if pair[0] == i1]
        for i2 in set(range(arms)) - {i1}:
            defeats = [(j, loser) for j, loser in pairs if loser == i2 and j != i1]
            sets += combinations(defeats, losses[i2] - losses[i1] + 1)
        rows = np.array([[pair in each for pair in pairs] for each in sets], dtype=float)
        best = linprog(costs, -rows, -np.ones(len(rows)), bounds=(0, 1)).fun
        assert ecw_rmed.solve(state, i1) == pytest.approx(best)
        quota = state.quota[mu > 0.5]
        assert quota @ costs == pytest.approx(best)
        assert (rows @ quota).min() > 1 - 1e-9


@settings(max_examples=30, deadline=None)
@given(st.integers(2, 7), st.integers(0, 1000))
def test_ecw_rmeds_evidence_is_the_tightest_constraint(arms, seed):
    state, mu = knowing(tournament(arms, seed))
    losses = (mu < 0.5).sum(axis=1)
    least = ecw_rmed._evidence(state, losses.argmin(), np.sort(losses)[1])
    assert min(sums_of_2(mu, 100 * kl(mu), losses.argmin())) == pytest.approx(least)


@pytest.mark.parametrize(
    ("matrix", "published"),
    [(CYCLIC, 49.7), (GAP, 17_304 / math.log(1e6)), (MULTISOL, 44.8 / math.log(1e6))],
)
def test_ecw_rmeds_regret_bound_is_the_published_one(matrix, published):
    """The paper's Table 4, and the ends of its Figure 1's "ECWB" lines."""
    assert ecw_rmed.solve(knowing(matrix)[0], 0) == pytest.approx(published, rel=0.002)


@pytest.mark.parametrize(("name", "published"), [("ccb", 127.0), ("ecw_rmed", 52.4)])
def test_regret_on_multisol_is_the_published_one(name, published):
    """Figure 1(f) of Komiyama, Honda and Nakagawa, at one of its rounds."""
    plays = run(make_problem(MULTISOL, [0.1] * 5, 93_851, 10**6), name, 200).plays
    assert (plays @ [0, 0, 0, 2, 3]).mean() / 8 == pytest.approx(published, rel=0.1)


def test_dts_plus_breaks_ties_as_its_authors_code_does():
    wins = np.array([[0, 2, 7, 9, 6], [6, 0, 2, 5, 4], [3, 6, 0, 4, 9], [1, 4, 3, 0, 2], [0] * 5])
    wins[:3, 4] += 10
    rng, draws = RNG(1), 100_000
    theta = np.triu(rng.beta(wins + 1, wins.T + 1, (draws, 5, 5)), 1)
    theta += np.tril(1 - theta.swapaxes(1, 2), -1)
    scores = (theta > 0.5).sum(axis=2)
    hopes = (bounds(wins, wins.sum() + 1, 0.51)[0] > 0.5).sum(axis=1)
    eligible = np.where(hopes == hopes.max(), scores, -1)
    best = eligible.max(axis=1, keepdims=True)
    regrets = (2 * best[..., None] - scores[:, :, None] - scores[:, None]) / kl(theta)
    first = np.where(eligible == best, (regrets * (1 - np.eye(5))).sum(axis=2), np.inf).argmin(
        axis=1
    )
    expected = np.bincount(first, minlength=5) / draws

    plus, plain = (tell(dts, started(dts, 5, plus=flag), wins) for flag in (True, False))
    assert frequencies(dts, plus, 6000).sum(axis=1) == pytest.approx(expected, abs=0.02)
    assert frequencies(dts, plain, 3000).sum(axis=1) != pytest.approx(expected, abs=0.05)


def test_dts_plus_compiles_to_the_same_runs_and_has_less_regret_among_several_winners():
    short = make_problem(MULTISOL, [0.1] * 5, 300, 300)
    both = (run(short, "dts", 2, interpret=flag, plus=True).plays for flag in (False, True))
    assert np.array_equal(*both)
    problem = make_problem(MULTISOL, [0.1] * 5, 20_000, 20_000)
    plus, plain = (run(problem, "dts", 50, plus=flag).plays[:, 3:].sum() for flag in (True, False))
    assert plus < plain
