"""Independent random streams, named so that one part cannot perturb another."""

import zlib

import numpy as np


def stream(seed: int, *names: str | int) -> np.random.Generator:
    key = tuple(zlib.crc32(name.encode()) if isinstance(name, str) else name for name in names)
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=key))


def draw_seed(rng: np.random.Generator) -> int:
    # 31 bits, because some environments hand the seed to a C int.
    return int(rng.integers(2**31))
