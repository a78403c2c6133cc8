"""Ways to run the product from a test."""

import json
import os
import signal
import subprocess
import sys
import tempfile
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import numpy as np
import psutil
import pytest
import yaml
from safetensors.numpy import load_file

from rl_train.api import train_observed
from rl_train.config.compose import Composer
from rl_train.core.errors import Interrupted
from rl_train.core.spec import Spec
from rl_train.envs.make import make_env
from rl_train.nets.policy import RandomPolicy
from rl_train.nets.policy_file import save_policy
from rl_train.training.build import build_run, open_task
from rl_train.training.display import Observer
from rl_train.training.samplers import open_sampler

TESTS = Path(__file__).parent
ROOT = TESTS.parent
QUIET = "device=cpu device.threads=1 eval.episodes=1 eval.every=0"
SMALL = "algo.hidden=[16,16] algo.batch_size=16"
SMALL_OFF_POLICY = f"{SMALL} algo.learning_starts=40 algo.round_steps=20 algo.updates_per_step=0.25"
SMALL_MODEL = "model.hidden=[16] model.every=50 model.max_steps=5 model.batch_size=16"
RESUME_CASES = {
    name: case.replace("OFF", SMALL_OFF_POLICY)
    .replace("SMALL", SMALL)
    .replace("MODEL", SMALL_MODEL)
    .replace("DEMOS", "demos.npz")
    for name, case in yaml.safe_load((TESTS / "resume_cases.yaml").read_text()).items()
}


def overrides(*texts):
    """Space-separated overrides as a list. A later value of a key replaces an earlier one."""
    items = [item for text in texts for item in text.split()]
    return list({item.partition("=")[0]: item for item in items}.values())


def train(*texts, folder=None, observer=None):
    folder = folder or Path(tempfile.mkdtemp(dir="."), "run")
    given = [*overrides(QUIET, *texts), f"hydra.run.dir={folder}"]
    return train_observed(given, None, observer or Observer())


def resume(folder, *texts):
    return train_observed([f"resume={folder}", *overrides(*texts)], None, Observer())


class SignalAt(Observer):
    def __init__(self, step):
        self.step = step

    def advanced(self, steps):
        if steps >= self.step:
            signal.raise_signal(signal.SIGTERM)


def train_until(step, *texts, folder):
    """A run that SIGTERM stops in the round that reaches `step`."""
    with pytest.raises(Interrupted):
        train(*texts, folder=folder, observer=SignalAt(step))


@contextmanager
def assembled(*texts):
    """A run's parts and its sampler, for tests that look inside."""
    config = Composer().compose(overrides(QUIET, *texts)).config()
    with closing(open_task(config)) as task:
        run = build_run(config, task, threads=1)
        with open_sampler(config, run) as sampler:
            yield run, sampler


def fill(run, sampler, length):
    """Collects `length` steps of each environment into the buffer, without learning."""
    inserted = run.buffer.add(sampler.collect(length, run.clock).columns)
    run.clock.steps += inserted.rows.size
    for listener in run.hooks.on_insert:
        listener(inserted)
    return inserted


def write_random_demos(env_id, path="demos.npz", steps=60):
    """Random play, in the layout that people usually write."""
    env = make_env(env_id)
    env.action_space.seed(0)
    observation, rows = env.reset(seed=0)[0], []
    for _ in range(steps):
        action = env.action_space.sample()
        following, reward, terminated, truncated, _ = env.step(action)
        parts = observation.items() if isinstance(observation, dict) else [("", observation)]
        seen = {f"observations/{key}".rstrip("/"): value for key, value in parts}
        rows.append(
            {**seen, "actions": action, "rewards": reward, "dones": terminated or truncated}
        )
        observation = env.reset()[0] if terminated or truncated else following
    np.savez(path, **{key: np.array([row[key] for row in rows]) for key in rows[0]})


def write_teacher(env_id):
    """A policy file that acts at random, as teacher.safetensors."""
    env = make_env(env_id)
    policy = RandomPolicy(Spec(env.observation_space, env.action_space))
    save_policy(path := Path("teacher.safetensors").resolve(), policy, {}, 0)
    return path


def command(name, *args, **options):
    """Starts an installed command. The tests' own environments are importable in it."""
    env = {**os.environ, "PYTHONPATH": str(TESTS), **options.pop("env", {})}
    program = Path(sys.executable).with_name(name)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([program, *map(str, args)], env=env, **pipes, **options)


def worker_processes(parent):
    """An earlier sweep's fork server may linger among the children as a zombie."""
    found = []
    for child in parent.children():
        with suppress(psutil.NoSuchProcess):
            found += [child] * ("process_link" in " ".join(child.cmdline()))
    return found


def weights(folder):
    return {
        name: array.tobytes()
        for name, array in load_file(Path(folder, "policy.safetensors")).items()
    }


def metrics(folder):
    return [json.loads(line) for line in Path(folder, "metrics.jsonl").read_text().splitlines()]


def summary(folder):
    return json.loads(Path(folder, "summary.json").read_text())
