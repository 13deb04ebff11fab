"""Binding the duel loop to a policy, and compiling it into a cache."""

import fcntl
import logging
import os
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from pickle import UnpicklingError
from types import FunctionType
from typing import Any, cast

import numpy as np

from duelbudget.engine import loop, rounds
from duelbudget.engine.algorithms import Algorithm
from duelbudget.engine.compile_errors import explain_compile_error
from duelbudget.engine.frozen_values import frozen_digest
from duelbudget.engine.late_steps import late_steps, no_step
from duelbudget.model.contract import PENDING_KERNELS, kernel
from duelbudget.support.code_hashes import PACKAGE, code_digest
from duelbudget.support.errors import PolicyError
from duelbudget.support.files import safe_name
from duelbudget.support.fingerprint import digest

Loop = Callable[..., Any]
Compiler = Callable[[tuple[Any, ...]], Loop]


def jit_is_disabled() -> bool:
    """Whether Numba is set not to compile, by the environment or by its own configuration."""
    if os.environ.get("NUMBA_DISABLE_JIT", "0") not in ("0", ""):  # spares importing Numba
        return True
    import numba

    return bool(numba.config.DISABLE_JIT)


def _policy_names(algorithm: Algorithm) -> dict[str, Any]:
    """What the loop and the functions of `engine.rounds` need of a policy."""
    return late_steps(algorithm) | {
        "select": algorithm.step("select"),
        "update": algorithm.step("update"),
        "log_row": algorithm.step("log_row") if algorithm.logs_rows else no_step,
        "CONTEXTUAL": algorithm.contextual,
    }


def _bind(function: Loop, algorithm: Algorithm, **names: Any) -> Loop:
    """A copy of a function, with the policy's steps and these names among its globals.

    Numba never caches a function that takes or closes over other functions, but it caches this.
    """
    return FunctionType(function.__code__, function.__globals__ | _policy_names(algorithm) | names)


@cache
def bound_half(half: Loop, algorithm: Algorithm) -> Loop:
    """A function of `engine.rounds`, for this policy."""
    return kernel(_bind(half, algorithm))


@cache
def interpreted_loop(algorithm: Algorithm, plain: bool, late: bool) -> Loop:
    choose, learn = bound_half(rounds.choose, algorithm), bound_half(rounds.learn, algorithm)
    deliver = kernel(_bind(loop.deliver, algorithm, learn=learn))
    return _bind(loop.play, algorithm, choose=choose, deliver=deliver, PLAIN=plain, LATE=late)


@cache
def compiled_loop(algorithm: Algorithm, plain: bool, late: bool) -> Compiler:
    return compiler_of(interpreted_loop(algorithm, plain, late), algorithm, f"{plain=}, {late=}")


def compiler_of(bound: Loop, algorithm: Algorithm, variant: str) -> Compiler:
    """A function that compiles `bound` for some example arguments, or loads it from the cache.

    `variant` must name whatever is bound into it besides the policy.
    """
    import numba
    from numba.extending import register_jitable

    while PENDING_KERNELS:
        function = PENDING_KERNELS.pop()
        ours = Path(function.__code__.co_filename).is_relative_to(PACKAGE)
        # Our kernels allocate nothing, so they drop reference counting, as the docstring of
        # `register_jitable` shows. With it, a loop is 2 to 16 times slower.
        register_jitable(forceinline=True, _nrt=not ours, **_options(ours))(function)

    folder = _cache_folder(bound, algorithm, variant)
    before, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder or "")
    try:
        dispatcher = numba.njit(cache=folder is not None, **_options(algorithm.built_in))(bound)
    finally:
        numba.config.CACHE_DIR = before

    def prepare(arguments: tuple[Any, ...]) -> Loop:
        signature = tuple(numba.typeof(argument) for argument in arguments)
        try:
            if signature not in dispatcher.signatures:
                if not (folder and any(folder.rglob("*.nbi"))):
                    logging.getLogger("duelbudget").warning("Compiling %s.", algorithm.name)
                _compile(dispatcher, signature, folder)
            # The machine code itself, which does not work out its arguments' types at each call.
            return cast(Loop, dispatcher.compile(signature))
        except (numba.NumbaError, numba.core.errors.UnsupportedBytecodeError) as error:
            raise PolicyError(explain_compile_error(algorithm, str(error))) from error

    return prepare


def _compile(dispatcher: Any, signature: tuple[Any, ...], folder: Path | None) -> None:
    # A full disk may stop the cache being written, which happens after compiling.
    with ExitStack() as stack, suppress(OSError):
        if folder:  # one job compiles, and the others wait for it. Without locks, each compiles
            with suppress(OSError):
                descriptor = os.open(folder, os.O_RDONLY)
                stack.callback(os.close, descriptor)
                fcntl.flock(descriptor, fcntl.LOCK_EX)
        try:
            dispatcher.compile(signature)
        except (EOFError, UnpicklingError):  # Numba's cache was cut short
            dispatcher.recompile()  # empties it
            dispatcher.compile(signature)


def _options(ours: bool) -> dict[str, bool | str]:
    # A user's kernels get an error for a bad index, where Numba would be silent.
    return {"error_model": "numpy"} if ours else {"boundscheck": True}


def _cache_folder(bound: Loop, algorithm: Algorithm, variant: str) -> Path | None:
    """One folder for each version of the code on each kind of CPU, or None if none can be written.

    Numba's own check misses edits in other files, and unlike CPUs that share a folder can race
    for one file name. The cache is never inside results, which people pass around.
    """
    import numba
    from llvmlite import binding
    from platformdirs import user_cache_path

    if not (algorithm.built_in or algorithm.user_code):  # given in memory, so it has no hash
        return None
    cpu = binding.get_host_cpu_name(), binding.get_host_cpu_features().flatten()
    overrides = numba.config.CPU_NAME, numba.config.CPU_FEATURES
    versions = sys.version, numba.__version__, np.__version__
    frozen = "" if algorithm.built_in else frozen_digest(*_policy_names(algorithm).values())
    code = code_digest(__name__, bound.__module__), variant, algorithm.fingerprint, frozen
    key = digest(code, cpu, overrides, versions, str(PACKAGE))  # Numba, too, goes by the place
    try:
        root = Path(os.environ.get("DUELBUDGET_CACHE") or user_cache_path("duelbudget"))
        # By its file, so that an alias shares the loop of the policy that it stands for.
        folder = root / f"{safe_name(Path(algorithm.code.__file__).stem)}-{key}"
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except (OSError, RuntimeError):
        return None
    return folder if os.access(folder, os.W_OK) else None
