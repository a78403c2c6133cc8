"""A demonstrator for FetchStack.

python scripts/stacking.py FetchStack-v0 demos.npz
rl-train env=FetchStack demos=demos.npz
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scripted_demos import OPEN, SHUT, main

from rl_train.core.protocols import Array

CLEAR = 0.52  # a height at which a held cube passes over another
TREMOR = 0.1


def plan(world: Any) -> Iterator[list[float]]:
    gripper = world.data.site("robot0:grip").xpos

    def move(thing: Array, target: Any, fingers: float, within: float) -> Iterator[list[float]]:
        while np.linalg.norm(offset := target - thing) > within:
            yield [*20 * offset / max(1, 20 * np.abs(offset).max()), fingers]

    for index, place in enumerate(world.goal.reshape(-1, 3)):
        cube = world.data.site(f"object{index}").xpos
        yield from move(gripper, [*cube[:2], 0.49], OPEN, 0.012)
        yield from move(gripper, cube.copy(), OPEN, 0.012)
        yield from [[0, 0, 0, SHUT]] * 2
        yield from move(cube, [*cube[:2], CLEAR], SHUT, 0.03)
        yield from move(cube, [*place[:2], CLEAR], SHUT, 0.01)
        yield from move(cube, place, SHUT, 0.01)
        yield [0, 0, 0, OPEN]
        yield from move(gripper, [*place[:2], place[2] + 0.08], OPEN, 0.02)
    while True:
        yield [0, 0, 0, OPEN]


def demonstrator(world: Any, rng: np.random.Generator) -> Iterator[Array]:
    for *motion, fingers in plan(world):
        yield np.float32([*rng.normal(motion, TREMOR), fingers]).clip(-1, 1)


if __name__ == "__main__":
    main(demonstrator, ["FetchStack-v0"], episodes=25)
