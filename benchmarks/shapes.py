"""The shapes that the benchmark tiles: named ones from real uses, and random ones from a seed."""

import math
from typing import NamedTuple

import numpy as np


class Case(NamedTuple):
    name: str
    shape: tuple[int, ...]
    multiples: tuple[int, ...]

    @property
    def tiled_shape(self) -> tuple[int, ...]:
        return tuple(d * k for d, k in zip(self.shape, self.multiples, strict=True))

    @property
    def size(self) -> int:
        return math.prod(self.tiled_shape)

    def sum_copies(self, g: np.ndarray, dtype: type) -> np.ndarray:
        grid = [n for pair in zip(self.multiples, self.shape, strict=True) for n in pair]
        return g.reshape(grid).sum(tuple(range(0, len(grid), 2)), dtype)


NAMED = [
    Case("class token", (1, 1, 768), (512, 1, 1)),
    Case("class token, large batch", (1, 1, 1024), (4096, 1, 1)),
    Case("ViT positions", (1, 197, 768), (64, 1, 1)),
    Case("GPT positions", (1, 1024, 768), (16, 1, 1)),
    Case("DETR queries", (1, 100, 256), (48, 1, 1)),
    Case("grouped-query keys", (4, 8, 1, 1024, 128), (1, 1, 4, 1, 1)),
    Case("grouped-query, heads last", (4, 512, 8, 1, 64), (1, 1, 1, 8, 1)),
    Case("multi-query keys", (8, 1, 512, 64), (1, 32, 1, 1)),
    Case("attention bias", (1, 12, 256, 256), (32, 1, 1, 1)),
    Case("beam expansion", (16, 1, 128, 512), (1, 5, 1, 1)),
    Case("upsample features 2x", (8, 64, 1, 64, 1, 64), (1, 1, 2, 1, 2, 1)),
    Case("upsample NCHW 2x", (8, 64, 64, 1, 64, 1), (1, 1, 1, 2, 1, 2)),
    Case("upsample RGB 4x", (4, 128, 1, 128, 1, 3), (1, 1, 4, 1, 4, 1)),
    Case("grey to RGB", (32, 224, 224, 1), (1, 1, 1, 3)),
    Case("ray directions", (16384, 1, 3), (1, 128, 1)),
    Case("ray features", (4096, 1, 27), (1, 192, 1)),
    Case("ray weights", (65536, 1), (1, 64)),
    Case("point cloud feature", (32, 1, 1024), (1, 1024, 1)),
    Case("style over pixels", (8, 128, 1, 1), (1, 1, 64, 64)),
    Case("texture", (64, 64, 3), (16, 16, 1)),
    Case("texture, 200 MB", (254, 256, 3), (16, 16, 1)),
    Case("anchor boxes", (1, 1, 1, 9, 4), (16, 76, 76, 1, 1)),
    Case("scalar to a million", (1,), (1_000_000,)),
    Case("colour to a million", (1, 3), (1_000_003, 1)),
    Case("prime rows", (1, 500), (10_007, 1)),
    Case("two primes", (17, 31), (97, 101)),
    Case("four axes", (8, 8, 8, 8), (5, 6, 7, 8)),
    Case("six axes", (4, 6, 5, 7, 6, 8), (2, 3, 2, 2, 3, 2)),
]


def random_cases(seed: int, count: int) -> list[Case]:
    """Ranks 1 to 5, with log-uniform lengths and multiples, of 1 to 200 MB in float32."""
    rng = np.random.default_rng(seed)

    def draw(rank: int, chance_of_one: float) -> tuple[int, ...]:
        sizes = np.exp(rng.uniform(math.log(2), math.log(2**20) / rank**0.7, rank))
        return tuple(1 if rng.random() < chance_of_one else int(size) for size in sizes)

    cases: list[Case] = []
    while len(cases) < count:
        rank = int(rng.integers(1, 6))
        shape, multiples = draw(rank, 0.3), draw(rank, 0.5)
        case = Case(f"{shape} x {multiples}", shape, multiples)
        if math.prod(multiples) > 1 and 1e6 <= 4 * case.size <= 2e8:
            cases.append(case)
    return cases
