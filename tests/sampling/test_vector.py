"""Natively batched environments, and Atari's preprocessing."""

import gymnasium as gym
import numpy as np
import pytest
from support import SMALL, SMALL_OFF_POLICY, assembled, fill, metrics, resume, train

from rl_train import InputError
from rl_train.envs.adapters.atari import AtariFrames
from rl_train.sampling.backlog import MAX_LEAD, Backlog

MODES = ["NextStep", "SameStep", "Disabled"]
CLOCKS = f"env=robot_envs:Clock-v0 env.vector=true env.num_envs=3 {SMALL_OFF_POLICY}"
ARCADE = f"algo=dqn env=robot_envs:Arcade-v0 {SMALL_OFF_POLICY} algo.encoder.latent=4"
AS_ATARI = "env.clip_rewards=true env.terminal_on_life_loss=true"


@pytest.mark.parametrize("mode", MODES)
def test_every_stored_transition_is_real_and_ends_on_the_true_last_observation(mode):
    typed = f"+env.kwargs.mode={mode} +env.kwargs.lengths=[2,7] env.max_episode_steps=5"
    with assembled(CLOCKS, typed) as (run, sampler):
        rows = np.concatenate([fill(run, sampler, length).rows for length in (1, 7, 20, 3)])
        stored = run.buffer.gather(rows)
    (time, tag), (next_time, next_tag) = stored["obs"].T, stored["next_obs"].T
    assert (next_time == time + 1).all()
    assert (next_tag == tag).all()
    assert (stored["reward"] == 1).all()
    ended = (stored["terminated"] | stored["truncated"]).T
    assert ((time[:, 1:] == 0) == ended[:, :-1]).all()
    assert (time[:, 1:] == next_time[:, :-1])[~ended[:, :-1]].all()  # so none is lost
    assert ((time == 0) == stored["first"].T).all()
    assert ((next_time == 5) == stored["truncated"].T).all()
    assert stored["terminated"].any()


@pytest.mark.parametrize("mode", MODES)
def test_episodes_are_reported_with_their_last_info(mode, caplog):
    typed = f"+env.kwargs.mode={mode} env.success_key=done env.log_info=[t] steps=60"
    run = train(CLOCKS, typed).run_dir
    [line] = metrics(run)
    for phase in ("train", "eval"):
        tags = "return", "episode_length", "success_rate", "info/t"
        assert [line[f"{phase}/{tag}"] for tag in tags] == [6, 6, 1, 3.5]
    assert resume(run, "steps=120").summary["steps"] == 120
    assert "not exact" in caplog.text


def test_an_environment_that_runs_far_ahead_is_cut():
    backlog, count = Backlog(2), 2 * MAX_LEAD + 4
    for step in range(count):
        flags = {name: np.zeros(2, bool) for name in ("first", "terminated", "truncated")}
        backlog.add({"step": np.full(2, step), **flags}, np.array([True, step % 2 == 0]))
    taken = backlog.take(count // 2)
    assert taken["step"].T.tolist() == [[*range(count // 2)], [*range(0, count, 2)]]
    assert np.argwhere(taken["truncated"]).tolist() == [[count // 2 - 1, 0]]
    backlog.add({"step": np.full(2, count), **flags}, np.ones(2, bool))
    assert backlog.take(1)["first"].tolist() == [[True, False]]


def test_gymnasiums_own_batched_cartpole_is_learned():
    typed = "algo=ppo env=CartPole env.vector=true steps=200_000 eval.episodes=5"
    assert train(typed).summary["eval"]["return_mean"] > 150


def test_a_task_with_no_batched_form_is_refused():
    with pytest.raises(InputError, match="vector_entry_point"):
        train("env=Pendulum env.vector=true")


@pytest.mark.parametrize("typed", ["env.pixels.stack=2", "env.vector=true"])
def test_clipping_and_lost_lives_reach_the_learner_and_no_report(typed):
    with assembled(ARCADE, AS_ATARI, typed) as (run, sampler):
        rollout = sampler.collect(10, run.clock)
        stored = run.buffer.gather(run.buffer.add(rollout.columns).rows)
    assert np.flatnonzero(stored["terminated"]).tolist() == [2, 5, 8]
    assert (stored["reward"] == 1).all()
    assert stored["next_obs"][:, 0, -1].tolist() == [*range(1, 10), 1]
    assert (stored["obs"] == rollout.columns["obs"]).all()  # what was acted on is what is replayed
    assert [(episode.reward, episode.length) for _, episode in rollout.episodes] == [(45, 9)]
    assert train(ARCADE, AS_ATARI, typed, "steps=20").summary["eval"]["return_mean"] == 45


class Flicker(gym.Env):
    """Frame t lights pixel t alone, and is rewarded 1."""

    observation_space = gym.spaces.Box(0, 255, (1, 64), np.uint8)
    action_space = gym.spaces.Discrete(3)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.actions = []
        return np.zeros((1, 64), np.uint8), {}

    def step(self, action):
        self.actions.append(action)
        return np.eye(1, 64, len(self.actions), dtype=np.uint8), 1.0, False, False, {}


def test_frames_are_skipped_and_pooled_after_1_to_30_noops():
    env, waits = AtariFrames(Flicker(), 4), set()
    for seed in range(300):
        env.reset(seed=seed)
        waits.add(waited := len(env.unwrapped.actions))
        frame, reward, *_ = env.step(2)
        assert env.unwrapped.actions == [0] * waited + [2] * 4
        assert (np.flatnonzero(frame).tolist(), reward) == ([waited + 3, waited + 4], 4)
    assert waits == set(range(1, 31))


@pytest.mark.sampled(1)
@pytest.mark.parametrize(
    "typed",
    [
        "algo=ppo env=ALE/Pong-v5 algo.rollout=16",
        "algo=ppo env=ALE/Pong-v5 algo.rollout=16 env.vector=true",
        "algo=dqn env=PongNoFrameskip-v4 algo.learning_starts=8 replay.capacity=100",
    ],
)
def test_pong_gets_the_nature_network_on_four_small_frames(typed):
    with assembled(typed, "env.num_envs=2", SMALL.split()[1]) as (run, sampler):
        fill(run, sampler, 8)
        run.clock.rounds += 1
        run.trainers["algo"].catch_up(run.clock)
        assert run.trainers["algo"].updates
    assert run.task.spec.obs.size == 4 * 84 * 84
    # Mnih et al. 2015: 8x8x4x32, 4x4x32x64, 3x3x64x64 and 3136x512, with biases.
    assert sum(p.numel() for p in run.policy.inputs.encoder.parameters()) == 1_684_128
