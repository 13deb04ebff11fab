"""A copy of a policy's arrays, which spares a process the replay of the whole journal.

It is only a cache. One that other code or other settings made is passed over.
"""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from duelbudget.campaign.storage import Storage
from duelbudget.support.fingerprint import digest

FEWEST_EVENTS, BYTES_AN_EVENT = 64, 2048  # between snapshots, so that a large one is seldom written
MOST_BYTES = 900_000_000  # SQLite's limit on a value is 10⁹


class Snapshots:
    """For one state and its generator, which `restore` fills in place."""

    def __init__(self, state: Any, rng: Generator, *identity: Any) -> None:
        parts = list(_leaves(state))
        arrays = [part for part in parts if isinstance(part, np.ndarray)]
        scalars = [
            part for part in parts if isinstance(part, int | float | str | np.generic | None)
        ]
        self._arrays = [array for array in arrays if array.flags.writeable]
        self._rng, size = rng, sum(array.nbytes for array in self._arrays)
        # All that can change in it must be the bytes of arrays. That rules out a plain class.
        is_plain = len(scalars) + sum(not array.dtype.hasobject for array in arrays) == len(parts)
        self._possible = is_plain and size <= MOST_BYTES
        self._key = digest(identity, repr(scalars), [(a.dtype.str, a.shape) for a in arrays])
        self._interval = max(FEWEST_EVENTS, size // BYTES_AN_EVENT)
        self._seen = 0  # the event of the latest one that this process knows of

    def restore(self, snapshot: bytes, event: int) -> int:
        """Move on from `event` to the snapshot, if that is later. Return the event reached."""
        header, _, data = snapshot.partition(b"\n")
        key, reached, rng = json.loads(header) if header else (None, 0, {})
        if key != self._key or reached <= event or not self._possible:
            return event
        start = 0
        for array in self._arrays:
            array[...] = np.frombuffer(data, array.dtype, array.size, start).reshape(array.shape)
            start += array.nbytes
        self._rng.bit_generator.state, self._seen = rng, int(reached)
        return self._seen

    def save_if_due(self, file: Storage, event: int) -> None:
        if self._possible and event - self._seen >= self._interval:
            fields = self._key, event, self._rng.bit_generator.state
            header = json.dumps(fields, default=np.ndarray.tolist).encode() + b"\n"
            file.save_snapshot(b"".join([header, *(array.tobytes() for array in self._arrays)]))
            self._seen = event


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, tuple):
        for part in value:
            yield from _leaves(part)
    else:
        yield value
