"""Upper limits on settings that multiply time or memory.

They are far above real use. Their job is to turn a slip, such as 1e9 for 1e3, into an error
where it would be a stall or a crash. docs/configuration.md lists them.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

MAX_LIST_LENGTH = 1_024  # such as the layers of a network
# Each limit, with the settings that it bounds: for a list, each entry.
LIMITS = {
    10**12: "steps",
    10**8: "eval.max_steps rollouts.capacity algo.density.newest model.max_transitions",
    10**7: "algo.rollout algo.round_steps algo.cloning_updates algo.inverse_updates "
    "model.max_steps",
    10**6: "*.batch_size planner.candidates planner.elites goals.pool goals.gan_steps "
    "rollouts.starts_at_once goals.candidates goals.density_samples algo.plan.*candidates "
    "algo.plan.elites",
    100_000: "eval.episodes algo.simulations algo.derivative_delay goals.episodes goals.new_goals "
    "rollouts.starts_per_step",
    16_384: "env.num_envs *hidden *.width algo.memory algo.state_size algo.encoder.latent "
    "bonus.features represent.code algo.embedding",
    10_000: "*.updates_per_step algo.reanalyse algo.n_step algo.sequence_length algo.epochs "
    "algo.atoms algo.quantiles algo.candidates algo.cg_steps *.horizon goals.trials goals.grid",
    1_024: "algo.critics algo.target_critics *.members model.elites algo.unroll algo.backtracks "
    "algo.density.couplings algo.encoder.channels *.shift planner.iterations planner.particles "
    "replay.candidates replay.batches_at_once rollouts.length represent.steps represent.offset "
    "sampler.workers algo.plan.iterations",
}
# How a list counts in a product. Widths count as weights, or as units.
Measure = Callable[[Sequence[int]], int]


def _weights(widths: Sequence[int]) -> int:
    return sum(inputs * outputs for inputs, outputs in pairwise([1, *widths]))


class Product(NamedTuple):
    """Settings that are each within their limit can still be too much together."""

    counts: str
    limit: int
    factors: str  # a factor that the run does not have counts as 1
    measure: Measure = sum
    unless: str = ""  # a setting that, where given, takes the first factor's place


def _network(hidden: str, copies: str, batch: str, unless: str = "") -> list[Product]:
    return [
        Product("weights", 5 * 10**8, f"{hidden} {copies}", _weights, unless),
        Product("activations in a batch", 2 * 10**9, f"{hidden} {copies} {batch}", sum, unless),
    ]


PRODUCTS = [
    *_network("algo.hidden", "algo.critics", "algo.batch_size algo.unroll", "algo.critic.hidden"),
    *_network("algo.critic.hidden", "algo.critics", "algo.batch_size algo.unroll"),
    *_network("algo.actor.hidden", "", "algo.batch_size"),
    *_network("algo.hidden", "", "algo.batch_size algo.unroll", "algo.actor.hidden"),
    *_network("algo.inverse_hidden", "", "algo.batch_size"),
    *_network("algo.density.hidden", "algo.density.couplings", "algo.density.batch_size"),
    *_network("model.hidden", "model.members", "model.batch_size"),
    *_network("reward.hidden", "", "reward.batch_size"),
    *_network("goals.hidden", "", "goals.new_goals"),
    Product("weights", 5 * 10**8, "bonus.width bonus.width bonus.members"),
    Product("activations in a batch", 2 * 10**9, "bonus.width bonus.members bonus.batch_size"),
    Product("activations in a batch", 2 * 10**9, "algo.atoms algo.batch_size"),
    Product(
        "quantile pairs in a batch",
        2 * 10**9,
        "algo.quantiles algo.quantiles algo.critics algo.critics algo.batch_size",
    ),
    Product("weights", 10**8, "algo.embedding algo.embedding"),
    Product("activations in a batch", 2 * 10**9, "represent.width represent.steps algo.batch_size"),
    Product(
        "pixels in a batch",
        2 * 10**9,
        "env.pixels.size env.pixels.stack algo.batch_size",
        math.prod,
    ),
    Product(
        "transitions drawn at once",
        10**8,
        "algo.batch_size algo.n_step algo.unroll replay.candidates replay.batches_at_once",
    ),
    Product("updates in a round", 10**7, "algo.updates_per_step algo.round_steps"),
    Product("samples in an update", 10**9, "algo.rollout algo.epochs"),
    Product("search nodes for a step", 10**8, "algo.simulations algo.candidates env.num_envs"),
    Product(
        "activations in a plan",
        2 * 10**9,
        "planner.candidates planner.particles env.num_envs model.hidden",
    ),
    Product("model steps at once", 10**8, "rollouts.starts_at_once rollouts.length"),
    Product("kernel values", 10**8, "goals.candidates goals.density_samples goals.episodes"),
    Product("pairs to match", 10**8, "goals.episodes goals.pool"),
]


@cache
def limit_of(key: str) -> int | None:
    for limit, patterns in LIMITS.items():
        if any(fnmatchcase(key, pattern) for pattern in patterns.split()):
            return limit
    return None


def excesses(settings: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """For each limit that the dotted `settings` pass: the key to blame, and a message."""
    # What is passed on to the user's own code is theirs, whatever its name.
    sizes = {k: v for k, v in settings.items() if ".kwargs." not in k and _is_size(v)}
    for key, value in sizes.items():
        if (limit := limit_of(key)) is None:
            continue
        entries = value if isinstance(value, list | tuple) else [value]
        if len(entries) > MAX_LIST_LENGTH:
            yield key, f"{key} has {len(entries):,} entries. The limit is {MAX_LIST_LENGTH:,}."
        elif max(entries) > limit:
            yield key, f"{key}={value} is over the limit of {limit:,}."
    for counts, limit, factors, measure, unless in PRODUCTS:
        if settings.get(unless) is not None:
            continue
        keys = [key for key in factors.split() if key in sizes]
        amounts = [measure(v) if isinstance(v := sizes[key], list | tuple) else v for key in keys]
        # Without its first factor, the run does not have the thing that is counted.
        if factors.split()[0] in keys and (total := math.prod(amounts)) > limit:
            given = " and ".join(f"{k}={sizes[k]}" for k in dict.fromkeys(keys) if sizes[k] != 1)
            yield keys[0], f"{given}: that is {int(total):,} {counts}. The limit is {limit:,}."


def _is_size(value: Any) -> bool:
    entries = value if isinstance(value, list | tuple) else [value]
    return bool(entries) and all(isinstance(entry, int | float) for entry in entries)
