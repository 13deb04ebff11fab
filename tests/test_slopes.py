"""Log-log slopes, their intervals, and why some cannot be fitted."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from summaries import summary

from duelbudget.analysis.means import line
from duelbudget.report.tables.slopes import slope_warnings, slopes, slopes_table

FIGURE = {"instances": ["i"], "policies": ["p"], "objective": "borda", "x": "arms", "y": "regret"}


def fitted(experiments, **changes):
    (fit,) = slopes(experiments, {"f": FIGURE | {"fit": [[1, 1e4]]} | changes})
    return fit


def test_a_bent_line_gets_the_interval_of_its_residuals():
    x, y = [1, 10, 100, 1000, 5000], [3, 11, 70, 290, 700]
    expected = stats.linregress(np.log(x), np.log(y))
    fit = fitted([summary([up - 0.1, up + 0.1], arms=at) for at, up in zip(x, y, strict=True)])
    assert (fit["slope"], fit["intercept"]) == pytest.approx((expected.slope, expected.intercept))
    assert fit["slope_high"] - fit["slope"] == pytest.approx(
        stats.t.ppf(0.975, 3) * expected.stderr
    )
    assert not slope_warnings([fit])


@pytest.mark.parametrize("measure", ["regret_per_round", "share_of_opt"])
def test_the_fit_is_to_the_line_that_the_figure_draws(measure):
    experiments = [
        summary([at + seed, at], arms=at, seed=seed) for at in (2, 9, 40) for seed in (0, 5)
    ]
    drawn = [(at, y.mean) for at, y in line(experiments, "arms", "borda", measure)]
    expected = np.polyfit(*np.log(drawn).T, 1)
    fit = fitted(experiments, y=measure)
    assert [fit["slope"], fit["intercept"]] == pytest.approx(expected)


@pytest.mark.parametrize("tilted", ["seed", "run"])
def test_the_interval_covers_a_tilt_that_leaves_no_residuals(tilted):
    rng, x, covered = np.random.default_rng(1), np.array([2, 4, 8, 16]), 0
    for _ in range(400):
        tilts = rng.normal(0, 0.1, (6, 1) if tilted == "seed" else (1, 6)) + np.zeros((6, 6))
        experiments = [
            summary(at**0.5 * (1 + own * np.log(at / 6)), arms=int(at), seed=seed)
            for at in x
            for seed, own in enumerate(tilts)
        ]
        fit = fitted(experiments)
        covered += fit["slope_low"] <= 0.5 <= fit["slope_high"]
    assert 0.92 <= covered / 400 <= 0.98


@pytest.mark.parametrize(
    ("experiments", "reason"),
    [
        (
            [summary([up], arms=at) for at, up in ((1, 3), (2, -1.5), (3, 0))],
            "a logarithm needs a mean above 0, but regret is -1.5 at arms=2, 0 at arms=3",
        ),
        (
            [summary([1], arms=at) for at in (1, 2, 1e5)],
            "the range holds 2 of its values of arms, and a slope needs 3",
        ),
        (
            [replace(summary([1], arms=at), scores={}) for at in (1, 2, 3)],
            "there is a Condorcet winner at 0 of its values of arms, and a slope needs 3",
        ),
        ([summary([1])], "it is not swept over arms"),
    ],
)
def test_a_slope_that_cannot_be_fitted_says_why(experiments, reason):
    fit = fitted(experiments)
    assert np.isnan(fit["slope"])
    assert slopes_table([fit]).views[0].rows[0][-1] == fit["reason"] == reason
    assert reason in slope_warnings([fit])[0]
