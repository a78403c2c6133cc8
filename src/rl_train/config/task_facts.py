"""What presets may know of a run's task, and whether it is still the task that was declared."""

import math
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from copy import deepcopy
from pathlib import Path
from typing import Any

from gymnasium.envs.registration import load_env_creator

from rl_train.config.catalogue import CONF, Catalogue
from rl_train.config.hydra_loader import Layer
from rl_train.config.sources import PRESET
from rl_train.config.trees import flatten, overlay
from rl_train.core.spec import Spec
from rl_train.envs.config import EnvConfig
from rl_train.envs.layers import AnyEnv, layers
from rl_train.envs.make import registered_spec

SHORT_EPISODE_STEPS = 60
SMALL_ENTRIES, SMALL_PIXELS = 6, 4_096
# An episode spans this many horizons of 1 / (1 - discount). With fewer, values settle too slowly.
HORIZONS, MIN_DISCOUNT, MAX_DISCOUNT = 2.5, 0.9, 0.99
PAIRS = 8
MAX_CAMERA_SIDE, SHRUNK_SIDE = 128, 96
IDENTITY = ("id", "wrappers", "kwargs")
# Each piece of knowledge, and the switch by which a user asks for it.
KNOWLEDGE = {
    "env.knowledge.irrelevant.observation": "env.features",
    "env.knowledge.irrelevant.goal": "env.features",
    "env.knowledge.symmetries": "env.mirrors",
}

_remembered: dict[str, dict[str, Any]] = {}


def outdated(
    layers: Sequence[Layer], later: Mapping[str, Any], env: Mapping[str, Any]
) -> dict[str, Any]:
    """Blank values for what the task's files know of a task that has been changed since.

    `later` is what is set in `env` after those files, and `env` the unresolved outcome. What one
    author has written counts as one declaration: first the shipped files, then the user's.
    """
    files = layers[: [layer.config_path for layer in layers].index(PRESET)]
    shipped = [layer for layer in files if not layer.file or layer.file.is_relative_to(CONF)]
    yours = dict(flatten(_task([layer for layer in files if layer not in shipped]), "env."))
    ours, whole = _task(shipped), _task(files)
    stated, asked = dict(flatten(whole, "env.")), dict(flatten(later, "env."))

    def has_changed(key: str, aspects: Sequence[str]) -> bool:
        is_yours = key in yours or yours.get(KNOWLEDGE.get(key, "")) is True
        declared = whole if is_yours else ours
        return key not in asked and any(declared.get(one) != env.get(one) for one in aspects)

    found: dict[str, Any] = {
        key: []
        for key, switch in KNOWLEDGE.items()
        if stated.get(key) and asked.get(switch) is not True and has_changed(key, IDENTITY)
    }
    if "env.goal_task" not in yours and has_changed("env.goal_task", ("id", "wrappers")):
        found["env.goal_task"] = None
    return found


def outdated_since(stored: Mapping[str, Any], later: Mapping[str, Any], env: Any) -> dict[str, Any]:
    """`outdated`, for the task that a stored run declares."""
    layers = [Layer("", None, dict(stored)), Layer(PRESET, None, {})]
    return {key: value for key, value in outdated(layers, later, env).items() if key in KNOWLEDGE}


def _task(layers: Sequence[Layer]) -> Any:
    return env_of(*(layer.values for layer in layers))


def env_of(*trees: Mapping[str, Any]) -> Any:
    """What they set in `env`, merged."""
    return overlay(*(tree["env"] for tree in trees if isinstance(tree.get("env"), dict)))


def task_facts(settings: EnvConfig, name: str) -> dict[str, Any]:
    """They come from the environment itself, so that its name plays no part."""
    option = Catalogue().options("env").get(name)
    # A user may register another task under one id, so only our own are remembered.
    is_ours = option is not None and option.gymnasium_id == settings.id and not settings.wrappers
    key = repr(settings.model_dump(exclude={"name", "knowledge", "num_envs"}))
    if is_ours and key in _remembered:
        return _remembered[key]
    try:
        facts = _looked_up(settings)
    except Exception:
        if settings.goal_task is None:
            raise
        # A cluster's login node may lack the simulator. If the job's does too, the run says so.
        return {"goal_task": settings.goal_task, "env_class": [], "discount": MAX_DISCOUNT}
    return _remembered.setdefault(key, facts) if is_ours else facts


def data_facts(settings: EnvConfig, demos: Any, algo: Mapping[str, Any]) -> dict[str, Any]:
    """`task_facts` for `env=none`. Its `settled` values shrink large cameras."""
    from rl_train.demos.unsimulated import keys_read, spec_of_data

    path = None if demos is None else Path(str(demos)).expanduser()
    spec, settled = spec_of_data(path, settings, keys_read(algo), None), {}
    sides = max((image.shape[1:] for image in spec.obs.images.values()), key=max, default=(0,))
    if settings.pixels.size is None and max(sides) > MAX_CAMERA_SIDE:
        settled["env.pixels.size"] = [max(side * SHRUNK_SIDE // max(sides), 1) for side in sides]
    known = {"goal_task": False, "env_class": [], "discount": MAX_DISCOUNT, "settled": settled}
    return {**known, **_of_spaces(spec), "continuous_data": spec.action.continuous}


def _looked_up(settings: EnvConfig) -> dict[str, Any]:
    from rl_train.envs.stock import make_stock_env
    from rl_train.envs.task import is_goal_env

    with closing(make_stock_env(settings)) as env:
        spec = Spec(env.observation_space, env.action_space, settings.pixels)
        has_goals = is_goal_env(env, spec) if settings.goal_task is None else settings.goal_task
        is_dense = has_goals and _is_dense(env, spec)
        limit = (env.spec and env.spec.max_episode_steps) or math.inf
        is_registered = settings.vector and not settings.package
        classes = [_registered(settings.id)] if is_registered else list(map(type, layers(env)))
    return {
        **_of_spaces(spec),
        "env_class": _lineage(*classes),
        "goal_task": has_goals,
        "dense_reward": is_dense,
        "short_episodes": has_goals and limit <= SHORT_EPISODE_STEPS,
        "discount": round(min(max(1 - HORIZONS / limit, MIN_DISCOUNT), MAX_DISCOUNT), 4),
    }


def _of_spaces(spec: Spec) -> dict[str, Any]:
    obs, action = spec.obs, spec.action
    kinds = {"discrete": len(action.choices) == 1, "bounded": action.continuous and action.bounded}
    return {
        "actions": next((kind for kind, holds in kinds.items() if holds), "other"),
        "images": bool(obs.images),
        "small": obs.mask.start - obs.pixels <= SMALL_ENTRIES and obs.pixels <= SMALL_PIXELS,
    }


def _is_dense(env: AnyEnv, spec: Spec) -> bool:
    """Whether each of a few pairs of goals has a reward of its own. It takes no step."""
    with suppress(Exception):  # the function may need a state or an `info`
        space: Any = deepcopy(spec.obs.goal_space)
        space.seed(0)
        reward = env.get_wrapper_attr("compute_reward")
        rewards = {float(reward(space.sample(), space.sample(), {})) for _ in range(PAIRS)}
        return len(rewards) == PAIRS
    return False


def _registered(env_id: str) -> Any:
    """What makes one environment of that id. None if that cannot be told without making it."""
    with suppress(Exception):  # making the task will say what is wrong
        maker = spec.entry_point if (spec := registered_spec(env_id)) else None
        return load_env_creator(maker) if isinstance(maker, str) else maker
    return None


def _lineage(*classes: Any) -> list[str]:
    bases = [base for cls in classes for base in getattr(cls, "__mro__", ())]
    return [f"{base.__module__}.{base.__name__}" for base in bases]
