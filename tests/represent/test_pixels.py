import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium import spaces
from pytest import approx  # noqa: PT013
from support import SMALL, SMALL_OFF_POLICY, assembled, metrics, train, weights
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import rl_train
from rl_train import InputError
from rl_train.cli.export import main as export
from rl_train.core.images import Pixels
from rl_train.core.spec import Observations, Spec
from rl_train.envs.make import make_env
from rl_train.nets.encoders import random_shift
from rl_train.replay.buffer import ReplayBuffer

SAC = f"algo=sac env=PixelPoint {SMALL_OFF_POLICY} steps=80"


def encoder_of(folder):
    return {name: value for name, value in weights(folder).items() if "encoder" in name}


@pytest.mark.parametrize("layout", ["last", "first", "float"])
def test_frames_are_grey_averages_over_areas(layout):
    raw = np.random.default_rng(0).integers(256, size=(8, 12, 3), dtype=np.uint8)
    expected = (raw @ [0.299, 0.587, 0.114]).reshape(4, 2, 4, 3).mean((1, 3)).ravel()
    given = {"last": raw, "first": raw.transpose(2, 0, 1), "float": np.float32(raw / 255)}[layout]
    space = spaces.Box(0, 1 if layout == "float" else 255, given.shape, given.dtype)
    flat = Observations(space, Pixels(grey=True, size=(4, 4))).flatten(given)
    assert flat == approx(expected, abs=0.501)


@pytest.mark.parametrize("in_dict", [False, True])
def test_the_buffer_rebuilds_every_stack_from_single_frames(in_dict):
    settings = "env=odd_envs:Camera-v0 env.pixels.stack=4 env.num_envs=2 replay.capacity=22"
    with assembled(SMALL_OFF_POLICY, settings, f"+env.kwargs.in_dict={in_dict}") as (run, sampler):
        buffer, rounds = run.buffer, []
        for length in (1, 5, 2, 7, 3, 11, 1, 4):
            rounds.append(sampler.collect(length, run.clock).columns)
            evicted = buffer.add(rounds[-1]).evicted
            live = buffer.rows(np.arange(len(buffer)))
            assert not set(evicted) & set(live)
            for name, stored in buffer.gather(live).items():
                if name in ("obs", "next_obs"):
                    seen = np.concatenate([r[name] for r in rounds]).reshape(
                        -1, run.task.spec.obs.size
                    )
                    assert np.array_equal(stored, seen[-len(live) :])
    assert buffer["obs"].dtype == np.uint8
    assert buffer["obs"].shape[1] == 9 * 12 * 3 + 8 * in_dict
    assert rounds[0]["obs"][0, 0, : 4 * 324 : 324].tolist() == [1, 1, 1, 1]
    assert rounds[1]["obs"][1, 0, : 4 * 324 : 324].tolist() == [1, 1, 2, 3]


def test_a_hundred_thousand_atari_steps_take_under_a_gigabyte():
    pixels = Pixels(grey=True, size=(84, 84), stack=4)
    spec = Spec(spaces.Box(0, 255, (210, 160, 3), np.uint8), spaces.Discrete(4), pixels)
    assert sum(column.nbytes for column in ReplayBuffer(spec, 1, 100_000).columns.values()) < 0.75e9


def test_a_shift_moves_all_channels_together_by_whole_pixels():
    torch.manual_seed(0)
    images = torch.zeros(200, 2, 7, 9)
    images[:, :, 3, 4] = 1
    moved = random_shift(images, 1, sub_pixel=False)
    assert torch.equal(moved[:, 0], moved[:, 1])
    places = {tuple(place) for place in moved[:, 0].nonzero()[:, 1:].tolist()}
    assert places == {(row, column) for row in (2, 3, 4) for column in (3, 4, 5)}


@pytest.mark.sampled(1)
@pytest.mark.parametrize("shape", ["[3,70,65]", "[17,30]", "[2,3,1]"])
def test_any_image_trains_acts_on_raw_frames_and_exports(shape):
    settings = f"env=odd_envs:Camera-v0 +env.kwargs.in_dict=true +env.kwargs.shape={shape}"
    run_dir = train(SAC, settings, "steps=60 env.pixels.stack=2 env.pixels.grey=true").run_dir
    policy = rl_train.load_policy(run_dir)
    observation = policy.observation_space.sample()
    dark = {**observation, "view": 0 * observation["view"]}
    first = policy.act(observation)
    policy.act(dark)
    after_dark = policy.act(observation)
    policy.reset()
    assert policy.act(observation) == first != after_dark
    assert export([str(run_dir), "policy.onnx"]) == 0  # which checks it against the policy


def test_a_task_is_observed_through_what_it_draws():
    drawn = "env.pixels.render=true env.pixels.size=[16,16]"
    policy = rl_train.load_policy(train(SAC, "env=Plane env.max_episode_steps=5", drawn).run_dir)
    env = gym.make("Plane-v0", render_mode="rgb_array")
    assert policy.act({**env.reset(seed=0)[0], "observation": env.render()}) in env.action_space


@pytest.mark.parametrize(
    ("package", "env_id"), [("minigrid", "MiniGrid-Empty-5x5-v0"), ("ale_py", "ALE/Pong-v5")]
)
def test_minigrid_and_atari_train(package, env_id):
    pytest.importorskip(package)
    result = train(f"algo=dqn env={env_id} env.max_episode_steps=20 steps=60", SMALL_OFF_POLICY)
    env = make_env(env_id)
    assert result.summary["updates"] == 5
    assert rl_train.load_policy(result.run_dir).act(env.reset(seed=0)[0]) in env.action_space


def test_only_the_critics_train_the_trunk():
    with assembled(SAC) as (run, _):
        learner, trunk = run.trainers["algo"].learner, set(map(id, run.policy.inputs.parameters()))
    assert trunk < set(map(id, learner.critic_optimiser.parameters))
    assert not trunk & set(map(id, learner.actor_optimiser.parameters))


def test_an_encoder_trained_in_one_run_serves_another():
    source = train(SAC, "algo=random represent=vae represent.batch_size=4").run_dir
    images = EventAccumulator(str(source)).Reload().Images("represent/reconstructions")
    assert (images[-1].width, images[-1].height) == (8 * 24, 2 * 24)

    load = f"algo.encoder.load={source} algo.encoder.latent=128 algo.encoder.channels=16"
    frozen = f"{load} algo.encoder.frozen=true algo.encoder.shift=0"
    from_images, from_latents = (
        train(SAC, frozen),
        train(SAC, frozen, "algo.encoder.store_latents=true"),
    )
    assert (
        encoder_of(from_images.run_dir)
        == encoder_of(source)
        != encoder_of(train(SAC, load).run_dir)
    )
    losses = [metrics(r.run_dir)[-1]["train/critic_loss"] for r in (from_images, from_latents)]
    assert losses[0] == approx(losses[1], rel=1e-3)
    refusal = r"algo.encoder.load=.* does not fit: norm.bias is \[128\]"
    with pytest.raises(InputError, match=refusal):
        train(SAC, load, "algo.encoder.latent=7")


@pytest.mark.parametrize("loss", ["vae", "predictive", "spr", "similarity"])
def test_each_representation_loss_reaches_the_encoder(loss):
    settings = f"algo=a2c env=PixelPoint {SMALL} algo.rollout=20 steps=40 represent={loss}"
    faint, strong = (train(settings, f"represent.weight={w}").run_dir for w in (1e-9, 100))
    assert encoder_of(faint) != encoder_of(strong)
    assert metrics(strong)[-1]["train/represent/loss"] > 0


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ("represent=vae", "represent=vae needs image .* env=Pendulum"),
        ("algo=ppo represent=similarity", "represent=similarity needs image .* env=Pendulum"),
        ("env.pixels.stack=2", "env.pixels needs images, and env=Pendulum"),
        ("env=Budget env.pixels.render=true", "Budget"),
        ("env=PixelPoint algo.encoder.store_latents=true", "frozen=true"),
        ("env=PixelPoint algo.encoder.load=nothing", "algo.encoder.load=.*nothing is neither"),
    ],
)
def test_refusals(settings, named):
    with pytest.raises(InputError, match=named):
        train(settings)
