"""Every algorithm with every part, on each kind of task: which train, and which are refused.

The tables restate docs/methods.md. They ask nothing of the traits that decide it in the source.
"""

import itertools
from dataclasses import replace

import pytest
from support import QUIET, overrides, write_random_demos, write_teacher

from rl_train import InputError
from rl_train.config.catalogue import Catalogue
from rl_train.config.checked import PART_GROUPS
from rl_train.config.compose import Composer
from rl_train.config.overrides import override_as_tree
from rl_train.config.trees import overlay
from rl_train.training.display import Observer
from rl_train.training.session import run_training

TASKS = {
    "Pendulum": "Pendulum-v1",
    "CartPole": "CartPole-v1",
    "Plane": "Plane-v0",
    "PixelPoint": "PixelPoint-v0",
    "Budget": "Budget-v0",
}
ANY_TASK, GOALS, IMAGES, DISCRETE = set(TASKS), {"Plane"}, {"PixelPoint"}, {"CartPole"}
CONTINUOUS, VECTORS = ANY_TASK - DISCRETE, ANY_TASK - IMAGES

ACTOR_CRITICS = {"ddpg", "her", "hgg", "td3", "sac", "sac_v", "redq", "tqc", "crossq", "td7"}
ACTOR_CRITICS |= {"simba_v2"}
OFFLINE = {"td3_bc", "iql"}
Q_LEARNERS = {"dqn", "sarsa", "c51", "rainbow"}
GRADIENTS = {"a2c", "ppo", "trac", "trpo", "vmpo", "vtrace", "cppo", "gail", "gaifo"}
PLANNERS, DENSITY = {"pets", "mpc"}, {"uvd", "vdi"}
TASKS_OF = {
    **dict.fromkeys(ACTOR_CRITICS | OFFLINE, CONTINUOUS),
    **dict.fromkeys(Q_LEARNERS, DISCRETE),
    **dict.fromkeys(GRADIENTS | {"random", "bc", "distill", "muzero"}, ANY_TASK),
    **dict.fromkeys(PLANNERS | {"tdmpc2", "vdi"}, CONTINUOUS & VECTORS),
    "bco": VECTORS,
    "flow_bc": CONTINUOUS,
    "uvd": GOALS,
    "cppo": {"Budget"},
}

RELABELLERS = ACTOR_CRITICS | OFFLINE | Q_LEARNERS | {"tdmpc2"}
REPLAYERS = RELABELLERS | DENSITY | {"vtrace", "muzero"}
REWARD_SEEKERS = ACTOR_CRITICS | Q_LEARNERS | GRADIENTS | {"tdmpc2", "muzero"}
WITH_VALUES = ACTOR_CRITICS | OFFLINE | Q_LEARNERS | GRADIENTS
WITH_ENCODERS = WITH_VALUES | {"muzero", "random"}
MODEL_USERS = ACTOR_CRITICS - {"td7"}
# The algorithms and the tasks that each option works with.
WORKS_WITH = {
    "planner=shooting": (MODEL_USERS, VECTORS),
    "planner=cem": (MODEL_USERS | PLANNERS, VECTORS),
    "planner=mppi": (MODEL_USERS | PLANNERS, VECTORS),
    "rollouts=model": (MODEL_USERS, VECTORS),
    "goals=hgg": (ACTOR_CRITICS, GOALS),
    "goals=graph_hgg": (ACTOR_CRITICS, GOALS),
    "goals=mega": (ACTOR_CRITICS, GOALS),
    "goals=goalgan": (TASKS_OF.keys() - OFFLINE, GOALS),
    "replay=prioritized": (REPLAYERS, ANY_TASK),
    "replay=energy": (REPLAYERS, GOALS),
    "replay=curriculum": (RELABELLERS, GOALS),
    "relabel=her": (RELABELLERS, GOALS),
    "relabel=foresight": (MODEL_USERS, GOALS),
    "reward=adversarial": (REWARD_SEEKERS, VECTORS),
    "bonus=icm": (REWARD_SEEKERS, ANY_TASK),
    "bonus=disagreement": (REWARD_SEEKERS, ANY_TASK),
    "bonus=rnd": (REWARD_SEEKERS, ANY_TASK),
    "represent=predictive": (WITH_ENCODERS, ANY_TASK),
    "represent=spr": (WITH_ENCODERS, ANY_TASK),
    "represent=vae": (WITH_ENCODERS, IMAGES),
    "represent=similarity": (WITH_VALUES, IMAGES),
}
# What an algorithm's name includes, where that narrows its tasks.
BRINGS = {
    "her": "relabel=her",
    "hgg": "goals=hgg",
    "gail": "reward=adversarial",
    "gaifo": "reward=adversarial",
}
# Applied wherever the run has such a setting.
TINY = """
    steps=60 env.num_envs=2 env.max_episode_steps=10 algo.hidden=[8] algo.batch_size=8
    algo.learning_starts=20 algo.round_steps=20 algo.rollout=20 algo.updates_per_step=0.1
    algo.epochs=1 algo.simulations=2 algo.inverse_updates=2 algo.cloning_updates=2
    model.hidden=[8] model.max_steps=2 planner.horizon=2 planner.candidates=10
    rollouts.starts_at_once=50 rollouts.starts_per_step=5 represent.batch_size=4
    bonus.updates_per_step=0.05 bonus.batch_size=4 reward.updates_per_step=0.05
    goals.episodes=2 goals.new_goals=2 goals.gan_steps=2
"""


def clashes(algo, option, task):
    """Each two choices that cannot work together."""
    found = [] if task in TASKS_OF[algo] else [(f"algo={algo}", f"env={task}")]
    for part in overrides(BRINGS.get(algo, ""), option):
        algos, tasks = WORKS_WITH[part]
        found += [] if algo in algos else [(part, f"algo={algo}")]
        found += [] if task in tasks else [(part, f"env={task}")]
    return found


CASES = list(itertools.product(sorted(TASKS_OF), WORKS_WITH, TASKS))


def tiny_run(algo, option, task):
    job = Composer().compose(overrides(QUIET, f"algo={algo} {option} env={task} hydra.run.dir=run"))
    settings = job.config().flat()
    given = [item for item in overrides(TINY) if item.partition("=")[0] in settings]
    if any(key.endswith("demos.every") for key in settings):
        write_random_demos(TASKS[task])
        given.append("demos=demos.npz")
    if "algo.teacher" in settings:
        given.append(f"algo.teacher={write_teacher(TASKS[task])}")
    # Not composed again, which would take longer than the run.
    raw = overlay(job.raw, *map(override_as_tree, given))
    return run_training(replace(job, raw=raw), Observer()).summary


def test_the_tables_have_every_algorithm_and_option():
    options = {
        f"{group}={name}"
        for group in PART_GROUPS[1:]
        for name in Catalogue().options(group)
        if name not in ("none", "auto", "uniform", "ensemble")
    }
    assert WORKS_WITH.keys() == options
    assert TASKS_OF.keys() == Catalogue().options("algo").keys() - {"auto"}


@pytest.mark.sampled(8)
@pytest.mark.parametrize(("algo", "option", "task"), [one for one in CASES if not clashes(*one)])
def test_a_pair_that_fits_trains(algo, option, task):
    summary = tiny_run(algo, option, task)
    assert (summary["status"], summary["steps"]) == ("finished", 60)


@pytest.mark.sampled(8)
@pytest.mark.parametrize(("algo", "option", "task"), [one for one in CASES if clashes(*one)])
def test_a_pair_that_clashes_is_refused_by_both_names(algo, option, task):
    with pytest.raises(InputError) as refusal:
        tiny_run(algo, option, task)
    # A shorthand runs under the name of the algorithm that it stands for.
    name = {"her": "ddpg", "hgg": "ddpg", "mpc": "pets"}.get(algo, algo)
    words = str(refusal.value).partition(" These would work")[0]
    words = words.replace(f"algo={name}", f"algo={algo}")
    assert any(one in words and other in words for one, other in clashes(algo, option, task))
