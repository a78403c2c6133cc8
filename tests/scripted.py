"""Scripted controllers, which show that each of the project's tasks can be solved.

Each is a generator of actions that reads the latest observation from `world.now`.
"""

import itertools

import numpy as np

OPEN, SHUT = 1.0, -1.0
HOP = 0.5  # a height that clears the cube


class World:
    def __init__(self, now):
        self.now = now

    gripper = property(lambda self: self.now["observation"][:3])
    thing = property(lambda self: self.now["achieved_goal"])
    goal = property(lambda self: self.now["desired_goal"])


def solves(env, controller, seed):
    world = World(env.reset(seed=seed)[0])
    for wanted in itertools.chain(controller(world), itertools.repeat(np.zeros(4))):
        action = np.float32(wanted)[: env.action_space.shape[0]].clip(-1, 1)
        world.now, _, _, truncated, info = env.step(action)
        if truncated:
            return bool(info["is_success"])


def move(world, target, fingers=SHUT, within=0.012, patience=15):
    for _ in range(patience):
        offset = 20 * (np.array(target) - world.gripper)
        if np.linalg.norm(offset) < 20 * within:
            return
        yield [*offset / max(1, np.abs(offset).max()), fingers]


def walk(*waypoints):
    def controller(world):
        for waypoint in [*waypoints, world.goal]:
            while np.abs(offset := waypoint - world.thing).max() > 0.01:
                yield offset

    return controller


def reach(world):
    yield from move(world, world.goal)


def grasp(world):
    yield from move(world, [*world.gripper[:2], max(world.gripper[2], 0.49)], SHUT)
    yield from move(world, [*world.thing[:2], 0.49], OPEN)
    yield from move(world, world.thing, OPEN)
    yield from [[0, 0, 0, SHUT]] * 2


def carry(height):
    def controller(world):
        yield from grasp(world)
        if height:
            yield from move(world, [*world.thing[:2], height])
            yield from move(world, [*world.goal[:2], height])
        while True:
            yield [*20 * (np.add(world.goal, [0, 0, 0.01]) - world.thing), SHUT]

    return controller


def stack(world):
    for cube in (slice(0, 3), slice(3, 6)):
        place = world.goal[cube]
        yield from move(world, [*world.thing[cube][:2], HOP], OPEN)
        yield from move(world, world.thing[cube], OPEN)
        yield from [[0, 0, 0, SHUT]] * 2
        for target in ([*world.thing[cube][:2], 0.53], [*place[:2], 0.53], place):
            yield from move(world, target, within=0.008, patience=8)
        yield from move(world, [*place[:2], 0.56], OPEN)


def shove(world, axis, to):
    """Hops behind the cube, and pushes it along one axis."""
    sign = np.sign(to - world.thing[axis])
    if abs(to - world.thing[axis]) < 0.02:
        return
    behind = world.thing[:2] - sign * 0.06 * np.eye(2)[axis]
    yield from move(world, [*world.gripper[:2], max(HOP, world.gripper[2])], within=0.025)
    yield from move(world, [*behind, HOP], within=0.02)
    yield from move(world, [*behind, 0.425], within=0.02)
    while (left := sign * (to - world.thing[axis])) > 0.01:
        action = np.array([*20 * (world.thing - world.gripper), 0])
        action[axis] = sign * min(0.8, 0.2 + 8 * left)
        yield action


def push(world):
    yield from shove(world, 1, world.goal[1])
    yield from shove(world, 0, world.goal[0])


def push_around(x):
    def controller(world):
        if world.thing[1] > 0.85:  # in the labyrinth's bay, whose mouth is at the table's side
            yield from shove(world, 1, 1.02)
        yield from shove(world, 0, x)
        yield from shove(world, 1, 0.49 if world.goal[1] < 0.7 else world.goal[1])
        yield from shove(world, 0, world.goal[0])
        yield from shove(world, 1, world.goal[1])

    return controller


def strike(world):
    aim = (world.goal - world.thing)[:2] / np.linalg.norm((world.goal - world.thing)[:2])
    behind = world.thing[:2] - 0.06 * aim
    yield from move(world, [*world.gripper[:2], 0.48])
    yield from move(world, [*behind, 0.48], within=0.005)
    yield from move(world, [*behind, 0.42], within=0.005)
    yield from [[*aim, 0, 0]] * 5


def throw(world):
    """Into the near row of bins."""
    yield from grasp(world)
    yield from move(world, [1.2, world.goal[1], 0.62], within=0.005, patience=25)
    while world.gripper[0] < 1.4:
        yield [1, 0, 0.4, SHUT]
    yield from [[1, 0, 0.4, OPEN]] * 2
