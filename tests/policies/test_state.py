"""Arrays that are declared in a state, and made for each run."""

from typing import NamedTuple

import numpy as np
import pytest

from duelbudget.engine.algorithms import load_algorithm
from duelbudget.model.contract import ContextSpace, Setting
from duelbudget.policies.kernels.state import allocate, flags, floats, ints
from duelbudget.support.errors import InputError


class Inner(NamedTuple):
    pair: np.ndarray = ints(2, fill=(1, 0))


class Outer(NamedTuple):
    rate: float
    inner: Inner = Inner()
    chances: np.ndarray = floats(2, "arms", fill=0.5)
    seen: np.ndarray = flags("arms")


def test_each_run_gets_its_own_arrays_as_they_were_declared():
    used = allocate(Outer(0.1), arms=3)
    used.inner.pair[:], used.chances[:], used.seen[:] = 7, 7, True
    fresh = allocate(Outer(0.1), arms=3)
    assert fresh.rate == 0.1
    np.testing.assert_array_equal(fresh.inner.pair, np.array([1, 0]), strict=True)
    np.testing.assert_array_equal(fresh.chances, np.full((2, 3), 0.5), strict=True)
    np.testing.assert_array_equal(fresh.seen, np.zeros(3, dtype=bool), strict=True)


# A context takes K² + 5 K numbers in colstim, and 6 K in vigilant_per_context.
@pytest.mark.parametrize(
    ("name", "size"), [("colstim", "3,208.0"), ("vigilant_per_context", "9.6")]
)
def test_a_state_too_large_is_refused_with_its_size(name, size):
    setting, contexts = Setting(2000, 100, np.ones(1)), ContextSpace(100_000, 0)
    with pytest.raises(InputError, match=f"{name} would need {size} GB for 2,000 arms"):
        load_algorithm(name).starter(setting, {}, None, contexts)(None)
