"""Figures about a finished run, other than its score. Any that plays does so on fresh episodes."""

import itertools
import json
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import gymnasium
import numpy as np
import torch

import rl_train
from rl_train.config.saved import saved_job
from rl_train.core.protocols import Batch, Start
from rl_train.envs.task import Task
from rl_train.evaluation.scoring import score_policy
from rl_train.replay.buffer import ReplayBuffer
from rl_train.replay.loader import ReplayLoader
from rl_train.replay.selector import Selector
from rl_train.sampling.collector import CollectorSpec
from rl_train.sampling.sampler import InlineSampler
from rl_train.storage.checkpoint_file import load_checkpoint
from rl_train.storage.folder import METRICS
from rl_train.tasks.ford import BRIDGE_FROM_X
from rl_train.training.build import build_run
from rl_train.training.run import Run

FRESH_SEED = 3_000_000
FRESH_STEPS, FRESH_EPISODES = 2000, 50
PROBED_FRAMES = 10_000  # half fit the linear map, and half score it


@contextmanager
def trained(folder: Path) -> Iterator[Run]:
    config = saved_job(folder).config()
    state = load_checkpoint(folder / "checkpoints")["parts"]
    with closing(Task(config.env, config.run.seed)) as task, torch.no_grad():
        run = build_run(config, task, threads=1)
        trainers = {f"jobs/{name}": trainer for name, trainer in run.trainers.items()}
        for name, part in {"clock": run.clock, **run.checkpointed, **trainers}.items():
            part.load_state_dict(state[name])
        yield run


def fresh_windows(run: Run, window: int) -> Batch:
    buffer = ReplayBuffer(run.task.spec, run.buffer.envs, FRESH_STEPS)
    collector_spec = CollectorSpec(
        run.task.settings, run.task.spec.to_json(), FRESH_SEED, False, False
    )
    with closing(InlineSampler(collector_spec, run.behaviour, None)) as sampler:
        buffer.add(sampler.collect(FRESH_STEPS // buffer.envs, run.clock).columns)
    selector = Selector(buffer, np.random.default_rng(FRESH_SEED))
    loader = ReplayLoader(selector, run.device.where, FRESH_STEPS // 2, window)
    return next(loader.batches(1))


def explained(prediction: np.ndarray, truth: np.ndarray) -> float:
    return float(1 - np.square(prediction - truth).mean() / truth.var(0).mean())


def training_cost(folder: Path) -> float:
    """The mean cost of the training episodes in the second half of the run."""
    lines = [json.loads(line) for line in (folder / METRICS).read_text().splitlines()]
    late = [line for line in lines if 2 * line["step"] > lines[-1]["step"]]
    return float(np.mean([line[key] for line in late if (key := "train/episode_cost") in line]))


def position_r2(folder: Path) -> float:
    """How well a linear map of the latent gives PixelPoint's two positions."""
    with trained(folder) as run:
        env, frames, positions = run.task.spare, [], []
        for number in range(PROBED_FRAMES):
            frames.append(env.reset(Start(FRESH_SEED + number)))
            positions.append([*env.env.unwrapped.position, *env.env.unwrapped.target])
        latents = run.policy.inputs(torch.tensor(np.array(frames))).numpy()
    (fit, held), (known, truth) = (
        np.split(rows, 2) for rows in (np.c_[latents, np.ones(len(latents))], np.array(positions))
    )
    return explained(held @ np.linalg.lstsq(fit, known)[0], truth)


def last_reward_r2(folder: Path) -> float:
    with trained(folder) as run:
        predictive = run.checkpointed["represent"]
        windows = fresh_windows(run, predictive.config.window)
        prediction, truth = (
            x[-1, windows["valid"][-1]] for x in predictive.predictions(windows)["reward"]
        )
        return explained(prediction.numpy(), truth.numpy())


def view_gap(folder: Path) -> float:
    """One minus the cosine between the action probabilities on a frame and on a noisier view."""
    with trained(folder) as run:
        inputs, policy_and_value = run.policy.inputs, run.trainers["algo"].learner.policy_and_value
        batch = {name: column[0] for name, column in fresh_windows(run, 1).items()}
        noise = torch.randn(batch["obs"].shape, generator=torch.Generator().manual_seed(0))
        views = batch["obs"], (batch["obs"] + 0.1 * 255 * noise).clamp(0, 255)
        clean, noisy = (policy_and_value(inputs(view), batch)[0] for view in views)
        return float(1 - torch.cosine_similarity(clean, noisy, dim=-1).mean())


def bridge_share(folder: Path) -> float:
    """The share of Ford's episodes that go as far out as the bridge."""
    policy, env, taken = rl_train.load_policy(folder), gymnasium.make("Ford-v0"), []
    for number in range(100):
        observation, furthest, ended = env.reset(seed=FRESH_SEED + number)[0], 0.0, False
        while not ended:
            observation, _, _, ended, _ = env.step(policy.act(observation))
            furthest = max(furthest, observation["achieved_goal"][0])
        taken.append(furthest >= BRIDGE_FROM_X)
    return float(np.mean(taken))


def velocity_error(folder: Path, changes: tuple[str, ...] = ()) -> float:
    """The Quadruped's, in the same conditions whichever ones it trained in."""
    changes = ("env.kwargs.randomisation=1", *changes)
    scores = score_policy(folder, None, FRESH_EPISODES, FRESH_SEED, changes=changes)
    return scores["info"]["velocity_error"]


def worst_velocity_error(folder: Path) -> float:
    """Over a grid of the Quadruped's frictions and loads."""
    return max(
        velocity_error(folder, (f"env.kwargs.friction={mu}", f"env.kwargs.load={kg}"))
        for mu, kg in itertools.product((0.25, 0.6, 1.25), (0, 1, 2))
    )


def tracking_reward(folder: Path) -> float:
    return score_policy(folder, None, FRESH_EPISODES, FRESH_SEED)["info"]["reward_tracking_lin_vel"]


def exported_return_gap(folder: Path) -> float:
    """Between the policy's mean return and its export's, as a share of the former."""
    from rl_train.cli import export

    export.main([str(folder), str(path := folder / "policy.onnx")])
    env = saved_job(folder).config().env
    kwargs = {"max_episode_steps": env.max_episode_steps, **env.kwargs}
    episodes = env.id, json.dumps(kwargs), str(FRESH_SEED), str(FRESH_EPISODES)
    command = [sys.executable, Path(__file__).with_name("play_export.py"), path, *episodes]
    exported = float(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    own = score_policy(folder, None, FRESH_EPISODES, FRESH_SEED)["return_mean"]
    return abs(exported / own - 1)
