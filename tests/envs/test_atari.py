"""Real games: their starts, and ale-py's batched form."""

from contextlib import closing

import ale_py
import gymnasium as gym
import numpy as np
import pytest
import torch
from support import SMALL, assembled

from rl_train.config.compose import Composer
from rl_train.envs.adapters.atari import SeededGame
from rl_train.envs.stock import make_stock_env
from rl_train.evaluation.video import EvaluationVideo


@pytest.mark.sampled(0, always=["ALE/Breakout-v5"])
@pytest.mark.parametrize(
    "game", ["ALE/Breakout-v5", "ALE/Seaquest-v5", "ALE/MsPacman-v5", "PongNoFrameskip-v4"]
)
def test_a_seeded_reset_gives_ales_own_game_without_loading_the_rom(game, monkeypatch):
    ours, stock = SeededGame(gym.make(game, frameskip=1)), gym.make(game, frameskip=1)
    monkeypatch.setattr(ours.unwrapped, "load_game", lambda: pytest.fail("it loaded the ROM"))
    for seed in (1, 2):
        assert np.array_equal(ours.reset(seed=seed)[0], stock.reset(seed=seed)[0])
        for action in np.random.default_rng(seed).integers(ours.action_space.n, size=400):
            assert np.array_equal(ours.step(action)[0], stock.step(action)[0])


@pytest.mark.parametrize("vector", ["false", "true"])
def test_a_player_that_never_fires_still_finishes_breakout(vector):
    settings = Composer().compose(["algo=dqn", "env=ALE/Breakout-v5", f"env.vector={vector}"])
    with closing(make_stock_env(settings.config().env)) as env:
        env.reset(seed=0)
        assert any(env.step(0)[2] for _ in range(400))


def test_a_batch_takes_a_time_limit_the_runs_threads_and_a_camera(monkeypatch):
    threads, interface = [], ale_py.ALEVectorInterface

    def counted(**kwargs):
        threads.append(kwargs["num_threads"])
        return interface(**kwargs)

    monkeypatch.setattr(ale_py, "ALEVectorInterface", counted)
    typed = f"algo=ppo env=ALE/Pong-v5 env.vector=true env.num_envs=2 {SMALL}"
    with assembled(typed, "env.max_episode_steps=5") as (run, sampler), torch.no_grad():
        assert [episode.length for _, episode in sampler.collect(6, run.clock).episodes] == [5, 5]
        assert run.task.horizon == 5
        with closing(EvaluationVideo(run.task.settings, run.policy, (), 0, None)) as video:
            assert video()["eval/video"].shape == (6, 320, 320, 3)
    assert set(threads) == {1}
