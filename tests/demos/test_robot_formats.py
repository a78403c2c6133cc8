import json
import re
from pathlib import Path

import h5py
import numpy as np
import pytest
from gymnasium import spaces
from robot_datasets import end_to_end, random_episodes, write_d4rl, write_lerobot, write_robomimic
from support import SMALL, train, weights

from rl_train import InputError
from rl_train.core.images import Pixels
from rl_train.core.spec import Spec
from rl_train.demos import episode
from rl_train.demos.buffer import DemoBuffer
from rl_train.demos.config import DemosConfig
from rl_train.demos.dataset import Demonstrations
from rl_train.demos.minari_folder import write_minari
from rl_train.demos.unsimulated import Unsimulated
from rl_train.envs.config import EnvConfig

ACTION = spaces.Box(-1, 1, (1,))
WRITERS = {
    "v2.1": lambda episodes: write_lerobot("v2", episodes, "v2.1"),
    "v3.0": lambda episodes: write_lerobot("v3", episodes),
    "png": lambda episodes: write_lerobot("png", episodes, cameras="image"),
    "robomimic": lambda episodes: write_robomimic("demo.hdf5", episodes),
    "d4rl": lambda episodes: write_d4rl("d4rl.hdf5", episodes),
}


def seen(episodes, *names):
    return np.concatenate([np.hstack([e["observations"][n][:-1] for n in names]) for e in episodes])


def vector(size):
    return spaces.Box(-1, 1, (size,))


def camera(*shape):
    return spaces.Box(0, 255, shape, np.uint8)


def read(path, space, demo_keys=None, pixels=None, **selection):
    spec = Spec(spaces.Dict(space) if isinstance(space, dict) else space, ACTION, pixels)
    task = Unsimulated(EnvConfig(demo_keys=demo_keys or {}), spec)
    return Demonstrations(Path(path), spec, DemosConfig(**selection), {"action"}, task)


def test_the_same_episodes_in_every_format_give_equal_weights():
    episodes = random_episodes([4, 6] * 6, state=(3,))  # more than ten, so that demo_10 is late
    arrays = end_to_end(episodes)
    np.savez("demos.npz", **arrays)
    as_recorded = [
        {
            **one,
            "observations": one["observations"]["state"],
            "terminations": np.zeros(len(one["rewards"]), bool),
            "truncations": np.arange(len(one["rewards"]))[::-1] == 0,
        }
        for one in episodes
    ]
    write_minari(Path("set-v0"), as_recorded, Spec(vector(3), ACTION), None)
    others = [WRITERS[name](episodes) for name in ("v2.1", "v3.0", "robomimic", "d4rl")]
    run = f"algo=bc env=Pendulum steps=20 {SMALL} demos="
    first, *rest = (weights(train(run + str(p)).run_dir) for p in ["demos.npz", "set-v0", *others])
    assert rest == [first] * 5
    assert weights(train(f"{run}v3 algo.demos.max_episodes=11").run_dir) != first


@pytest.mark.parametrize("name", ["v3.0", "robomimic", "d4rl"])
def test_entries_are_matched_by_name_then_by_size_or_as_stated(name):
    episodes = random_episodes(arm=(2,), hand=(2,), cube=(3,))
    path = WRITERS[name](episodes)
    by_name_and_size = read(path, {"a_block": vector(3), "hand": vector(2), "joints": vector(2)})
    assert np.array_equal(by_name_and_size.columns["obs"], seen(episodes, "cube", "hand", "arm"))
    stated = read(path, vector(5), {"observation": ["hand", "cube"]})
    assert np.array_equal(stated.columns["obs"], seen(episodes, "hand", "cube"))
    for size in (2, 7):  # two matches, and none
        both_sides = rf"observation \({size}\).*arm \(2\).*\+env.demo_keys.observation="
        with pytest.raises(InputError, match=both_sides):
            read(path, vector(size))
    with pytest.raises(InputError, match=r"env.demo_keys names leg, .*cube \(3\)"):
        read(path, vector(2), {"observation": "leg"})


@pytest.mark.sampled(1, always=["v3.0"])
@pytest.mark.parametrize("name", ["v2.1", "v3.0", "png", "robomimic"])
def test_frames_are_resized_and_stacked_as_a_live_cameras_are(name):
    episodes = random_episodes(top=(16, 24, 3), state=(2,))
    space = {"pixels": camera(32, 48, 3), "state": vector(2)}  # the task's own is larger
    demos = read(WRITERS[name](episodes), space, pixels=Pixels(size=(8, 12), stack=2))
    means = seen(episodes, "top").reshape(-1, 8, 2, 12, 2, 3).mean((2, 4))
    frames = means.transpose(0, 3, 1, 2).reshape(len(means), -1)
    older = frames[np.arange(18) - ~np.isin(np.arange(18), [0, 5, 8, 14])]
    expected = np.hstack([older, frames, seen(episodes, "state")])
    np.testing.assert_allclose(demos.columns["obs"], expected, atol=0.501)


def test_episodes_and_cameras_that_are_not_asked_for_are_never_opened(caplog):
    episodes = random_episodes(**{"images.top": (16, 16, 3), "images.wrist": (16, 16, 3)})
    episodes[1]["success"], episodes[2]["task"] = True, "stack"
    folder, space = write_lerobot("set", episodes), {"pixels": spaces.Dict(top=camera(16, 16, 3))}
    for path in [*folder.glob("videos/*wrist/*/*"), *folder.glob("videos/*/*/file-001.mp4")]:
        path.write_text("version https://git-lfs.github.com/spec/v1")
    for selection, number in [({"successes_only": True}, 1), ({"subset": "stack"}, 2)]:
        frames = read(folder, space, **selection).columns["obs"].reshape(-1, 3, 16, 16)
        assert np.array_equal(frames, seen([episodes[number]], "images.top").transpose(0, 3, 1, 2))
    assert not caplog.records
    read(folder, space, max_episodes=3)
    assert "has 2 tasks, and the policy is not told" in caplog.text
    with pytest.raises(InputError, match=r"file-001\.mp4 is only a pointer.*git lfs pull"):
        read(folder, space)


def test_robomimics_masks_choose_episodes_and_say_which_are_held_out():
    episodes = random_episodes(state=(2,))
    path = write_robomimic("demo.hdf5", episodes, {"better": [3, 0, 1], "valid": [0, 2]})
    demos = read(path, vector(2), subset="better")
    assert np.array_equal(demos.columns["obs"], seen([episodes[n] for n in (1, 3, 0)], "state"))
    assert demos.training_size(0.9) == 3 + 4
    with pytest.raises(InputError, match=r"no subset 'best'\. It has 'better', 'valid'"):
        read(path, vector(2), subset="best")


@pytest.mark.parametrize(("name", "steps"), [("robomimic", 15), ("d4rl", 15), ("v3.0", 13)])
def test_ends_at_a_shared_length_are_time_limits(name, steps):
    """LeRobot keeps no last observation, so a step that is cut short has no successor."""
    episodes = random_episodes([6, 3, 6], state=(2,))
    task = Unsimulated(EnvConfig(), Spec(vector(2), ACTION))
    buffer = DemoBuffer(WRITERS[name](episodes), task, DemosConfig(), None).buffer
    batch = buffer.gather(np.arange(len(buffer)))
    assert len(buffer) == steps
    assert batch["terminated"].sum() == (name != "d4rl")  # whose own flags say that none does
    kept = steps // 2 - 1
    assert np.array_equal(batch["next_obs"][:kept], episodes[0]["observations"]["state"][1:][:kept])
    assert np.array_equal(batch["reward"][:kept], episodes[0]["rewards"][:kept])


@pytest.mark.parametrize("name", ["png", "robomimic", "d4rl"])
def test_a_dataset_too_large_is_refused_with_settings_that_fit(name, monkeypatch):
    path, space = WRITERS[name](random_episodes([4] * 9, top=(48, 64, 3))), camera(48, 64, 3)
    monkeypatch.setattr(episode, "memory_limit", lambda: 1_250_000)
    with pytest.raises(InputError, match="over half of the memory") as refusal:
        read(path, space)
    count = int(re.search(r"algo.demos.max_episodes=(\d+)", str(refusal.value))[1])
    if name != "d4rl":
        size = json.loads(re.search(r"env.pixels.size=(\S+)", str(refusal.value))[1])
        assert len(read(path, space, pixels=Pixels(size=size))) == 36
    assert len(read(path, space, max_episodes=count)) == 4 * count > 0


def edit_info(folder, **changes):
    path = folder / "meta/info.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def edit_episodes(folder, old, new):
    path = folder / "meta/episodes.jsonl"
    path.write_text(path.read_text().replace(old, new))


def cut(path):
    path.write_bytes(path.read_bytes()[:200])


SECOND = "data/chunk-000/episode_000001.parquet"


@pytest.mark.parametrize(
    ("damage", "named"),
    [
        (lambda folder: edit_info(folder, codebase_version="v1.6"), "it is LeRobot v1.6"),
        (lambda folder: edit_info(folder, storage_format="lance"), "in lance; expected"),
        (lambda folder: edit_info(folder, data_path="../other.parquet"), "outside the folder"),
        (lambda folder: cut(folder / "meta/info.json"), "its meta folder is truncated"),
        (lambda folder: cut(folder / SECOND), f"{SECOND} is truncated"),
        (lambda folder: (folder / SECOND).unlink(), f"{SECOND} is missing"),
        (lambda folder: edit_episodes(folder, '"length": 3', '"length": 4'), "of episode 1 has"),
    ],
)
def test_a_damaged_lerobot_folder_is_refused_by_its_cause(damage, named):
    damage(folder := write_lerobot("set", random_episodes(state=(2,)), "v2.1"))
    with pytest.raises(InputError, match=named):
        read(folder, vector(2))


def test_other_mistakes_are_named():
    episodes = random_episodes(state=(2,))
    episodes[2]["observations"]["state"][1] = np.nan
    with pytest.raises(InputError, match=r"`observation\.state` of episode 2 has NaN .* row 1"):
        read(write_lerobot("sets/one", episodes), vector(2))
    for near in ("sets", "sets/one/data/chunk-000/file-000.parquet"):
        with pytest.raises(InputError, match=r"expected a LeRobot folder .* such as sets/one"):
            read(near, vector(2))
    with h5py.File(path := write_robomimic("raw.hdf5", episodes), "a") as file:
        del file["data/demo_0/obs"]
    with pytest.raises(InputError, match=r"demo_0 has no `obs`.*dataset_states_to_obs"):
        read(path, vector(2))
    cut(path)
    with pytest.raises(InputError, match="the HDF5 file is truncated"):
        read(path, vector(2))
