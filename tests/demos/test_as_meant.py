"""Files in other people's layouts give the steps that were played, or are refused by key."""

from pathlib import Path

import gymnasium as gym
import minari
import numpy as np
import pytest
from file_envs import episodes_of, joined
from gymnasium import spaces
from minari.data_collector import EpisodeBuffer
from minari.dataset.minari_storage import MinariStorage
from support import train

from rl_train import InputError
from rl_train.cli.evaluate import main as evaluate
from rl_train.demos import episode as demo_episode
from rl_train.demos.buffer import DemoBuffer
from rl_train.demos.config import DemosConfig
from rl_train.demos.dataset import Demonstrations
from rl_train.envs.config import EnvConfig
from rl_train.envs.task import Task

DRIFT, LAMP = "file_envs:Drift-v0", "file_envs:Bulb-v0"
SEEN, NEXT, ENDED, CUT = "observations", "next_observations", "terminations", "truncations"
NAMES = {"obs": SEEN, "next_obs": NEXT, "action": "actions", "reward": "rewards"}
NAMES |= {"terminated": ENDED, "truncated": CUT}


def task_of(env_id=DRIFT, **kwargs):
    return Task(EnvConfig(id=env_id, kwargs=kwargs), 0)


def replayed(arrays, env_id=DRIFT, **kwargs):
    """What a learner gets from the file, under our keys."""
    path = arrays
    if isinstance(arrays, dict):
        np.savez(path := "demos.npz", **arrays)
    buffer = DemoBuffer(Path(path), task_of(env_id, **kwargs), DemosConfig(), None).buffer
    steps = buffer.gather(np.arange(len(buffer)))
    return {key: steps[name] for name, key in NAMES.items()}


def cloned(arrays, task=None, needs=("action",), **selection):
    np.savez("demos.npz", **arrays)
    task, selection = task or task_of(), DemosConfig(**selection)
    return Demonstrations(Path("demos.npz"), task.spec, selection, set(needs), task).columns


def assert_same(found, played, keys=None):
    for key in keys or found:
        np.testing.assert_allclose(found[key], played[key], atol=1e-6, err_msg=key)


def without(arrays, *keys):
    return {key: values for key, values in arrays.items() if key not in keys}


def renamed(arrays, **names):
    return {names.get(key, key): values for key, values in arrays.items()}


def dones(arrays):
    return {**without(arrays, ENDED, CUT), "dones": arrays[ENDED] | arrays[CUT]}


def unflagged(episodes):
    return without(joined(episodes), ENDED, CUT)


def lengths(episodes):
    return np.array([len(episode["actions"]) for episode in episodes])


def with_last(episode):
    return {**without(episode, NEXT), SEEN: np.concatenate([episode[SEEN], episode[NEXT][-1:]])}


def padded(episodes, **how):
    def pad(key, values):
        rows = max(len(episode[key]) for episode in episodes) - len(values)
        return np.pad(values, [(0, rows)] + [(0, 0)] * (values.ndim - 1), **how)

    return {key: np.stack([pad(key, episode[key]) for episode in episodes]) for key in episodes[0]}


def as_imitation(episodes):
    steps = joined([with_last(episode) for episode in episodes])
    return {
        **{"obs": steps[SEEN], "acts": steps["actions"], "rews": steps["rewards"]},
        "indices": np.cumsum(lengths(episodes))[:-1],
        "terminal": np.ones(len(episodes), bool),
    }


def as_minari(episodes, flags=(ENDED, CUT), env_id=DRIFT, jpeg=False):
    Path("set").mkdir()
    spec = task_of(env_id).spec
    storage = MinariStorage.new(
        Path("set/data").resolve(), spec.obs.space, spec.action.space, jpeg_encoding=jpeg
    )
    storage.update_episodes(
        EpisodeBuffer(
            **without(with_last(episode), ENDED, CUT),
            **{ENDED: episode[flags[0]], CUT: episode[flags[1]]},
            infos={},
        )
        for episode in episodes
    )
    return "set"


def numbered(episodes):
    return np.repeat(np.arange(len(episodes)), lengths(episodes))


LAYOUTS = {
    "rllib": lambda e: renamed(
        joined(e), **{NEXT: "new_obs", ENDED: "terminateds", CUT: "truncateds", SEEN: "obs"}
    ),
    "spinning_up": lambda e: renamed(
        dones(joined(e)), **{NEXT: "obs2"}, actions="act", rewards="rew", dones="done"
    ),
    "done_as_terminals": lambda e: renamed(dones(joined(e)), dones="terminals", actions="acs"),
    "done_and_timeouts": lambda e: {
        **renamed(dones(joined(e)), dones="terminals"),
        "timeouts": np.concatenate([np.arange(n) == 4 for n in lengths(e)]),
    },
    "terminals_alone": lambda e: without(joined(e), CUT),
    "starts": lambda e: {**unflagged(e), "episode_starts": np.diff(numbered(e), prepend=-1)},
    "ids": lambda e: {**unflagged(e), "episode_index": numbered(e)},
    "ends": lambda e: {**unflagged(e), "episode_ends": np.cumsum(lengths(e))},
    "imitation": as_imitation,
    "minari": as_minari,
    "zero_padded": padded,
    "padded_with_ones": lambda e: padded(e, constant_values=1),
    "edge_padded": lambda e: padded(e, mode="edge"),
    "padded_with_last": lambda e: padded([with_last(episode) for episode in e]),
    "padded_with_lengths": lambda e: {**without(padded(e), ENDED, CUT), "lengths": lengths(e)},
    "time_first": lambda e: {key: values.swapaxes(0, 1) for key, values in padded(e).items()},
    "one_env": lambda e: {key: values[:, None] for key, values in joined(e).items()},
    "half_filled": lambda e: {k: np.concatenate([v, 0 * v]) for k, v in joined(e).items()},
}


def played(end, count=12):
    """The last runs to the limit. None terminates just there, which `dones` could not tell."""
    episodes = episodes_of(DRIFT, 3 * count, end=end)
    if end == "edge":
        episodes = [e for e in episodes if len(e[ENDED]) < 5 or not e[ENDED][-1]]
        assert {e[ENDED][-1] for e in episodes[: count - 1]} == {True, False}
    return [*episodes[: count - 1], next(e for e in episodes[count:] if len(e[ENDED]) == 5)]


@pytest.mark.parametrize("end", ["never", "edge", "paid_and_over"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_steps_that_were_played(layout, end, caplog):
    episodes = played(end)
    assert_same(replayed(LAYOUTS[layout](episodes), end=end), joined(episodes))
    assert not caplog.text


@pytest.mark.parametrize("end", ["never", "edge"])
@pytest.mark.parametrize("has_next", [True, False])
def test_steps_by_environments_are_read_down_each_environment(end, has_next):
    episodes = played(end, 45)
    streams = [{k: v[:30] for k, v in joined(episodes[at::3]).items()} for at in range(3)]
    arrays = {key: np.stack([stream[key] for stream in streams], 1) for key in streams[0]}
    file = {**without(dones(arrays), *[NEXT] * (not has_next)), "timeouts": arrays[CUT]}
    steps = joined(streams)
    kept = has_next | steps[ENDED] | ~(steps[CUT] | (np.arange(90) % 30 == 29))
    expected = {key: values[kept] for key, values in steps.items()}
    assert_same(replayed(file, end=end), expected, [SEEN, "actions", "rewards", ENDED])


@pytest.mark.parametrize("task", ["CartPole-v1", "file_envs:Drift-v0"])
@pytest.mark.parametrize("has_next", [True, False])
def test_a_vector_environments_reset_steps_are_no_transitions(task, has_next):
    envs, rows = gym.make_vec(task, 3, "sync", disable_env_checker=True), []
    envs.action_space.seed(0)
    seen, was_over = envs.reset(seed=0)[0], np.zeros(3, bool)
    for _ in range(70):
        after, *outcome, _ = envs.step(action := envs.action_space.sample())
        rows.append((seen, after, action, *outcome, was_over))
        seen, was_over = after, outcome[1] | outcome[2]
    *columns, is_reset = map(np.array, zip(*rows, strict=True))
    file = dict(zip(NAMES.values(), columns, strict=True))
    is_cut = ~file[ENDED] & (file[CUT] | (np.arange(70) == 69)[:, None])
    kept = ~is_reset & (has_next | ~is_cut)
    expected = {key: values.swapaxes(0, 1)[kept.T] for key, values in file.items()}
    found = replayed(without(file, *[NEXT] * (not has_next)), task)
    assert_same(found, expected, [SEEN, "rewards", ENDED, *[NEXT] * has_next])


def test_two_axes_that_could_each_be_time_are_refused():
    file = {"obs": np.ones((7, 9, 2)), "actions": np.ones((7, 9, 1)), "dones": np.zeros((7, 9))}
    with pytest.raises(InputError, match=r"`obs` has shape \(7, 9, 2\).*which.*is time"):
        cloned(file)


def test_a_file_that_marks_no_time_limit_is_split_at_the_tasks():
    steps = joined(played("never"))
    found = replayed(without(steps, NEXT, CUT))
    assert_same(found, {k: v[~steps[CUT]] for k, v in steps.items()}, [SEEN, NEXT, ENDED])


@pytest.mark.parametrize("env_id", [DRIFT, "file_envs:OwnTimer-v0"])
def test_terminals_at_the_limit_of_a_task_that_never_terminates_are_time_limits(env_id):
    episodes = played("never")
    steps = joined(episodes)
    assert_same(replayed(renamed(without(steps, ENDED), **{CUT: "terminals"}), env_id), steps)
    assert_same(replayed(as_minari(episodes, flags=(CUT, ENDED)), env_id), steps)


def test_a_final_reward_at_the_time_limit_is_learned_from():
    steps = joined(episodes_of(DRIFT, 200, end="paid_and_over"))
    found = replayed(without(dones(steps), NEXT), end="paid_and_over")
    assert_same(found, steps, [SEEN, "rewards", ENDED])
    given = f"algo=iql env={DRIFT} +env.kwargs.end=paid_and_over demos=demos.npz steps=400"
    tuned = "algo.hidden=[32,32] algo.batch_size=128 algo.lr=5e-3 algo.tau=0.2 eval.episodes=20"
    assert train(given, tuned).summary["eval"]["return_mean"] > -0.2  # doing nothing gives -0.5


def test_final_rewards_that_would_be_lost_are_refused():
    steps = joined(episodes_of(DRIFT, 9, end="paid"))
    with pytest.raises(InputError, match=r"`rewards` pays most at the last steps.*next_observ"):
        replayed(without(steps, NEXT), end="paid")


def test_the_next_episodes_first_observation_is_no_successor():
    steps = joined(played("never"))
    found = replayed({**steps, NEXT: np.concatenate([steps[SEEN][1:], steps[NEXT][-1:]])})
    kept = ~steps[CUT] | (np.arange(60) == 59)
    assert_same(found, {key: values[kept] for key, values in steps.items()}, [SEEN, NEXT])


def test_a_ring_buffer_is_cut_where_it_wraps():
    steps = {key: np.roll(values[2:], 14, 0) for key, values in joined(played("never")).items()}
    steps = {key: np.delete(values, 13, 0) for key, values in steps.items()}
    assert_same(replayed(steps), steps, [SEEN, NEXT, ENDED])


def shuffled(end):
    steps = joined(played(end))
    order = np.random.default_rng(0).permutation(len(steps[SEEN]))
    return {key: values[order] for key, values in steps.items()}


@pytest.mark.parametrize(("end", "saved"), [("edge", dict), ("never", dones), ("paid", dones)])
def test_shuffled_transitions_are_read_one_by_one(end, saved):
    steps = shuffled(end)
    assert_same(replayed(saved(steps), end=end), {**steps, CUT: ~steps[ENDED]})
    for keys in ([SEEN, "actions"], [SEEN, "actions", NEXT]):
        assert np.array_equal(cloned({key: steps[key] for key in keys})["obs"], steps[SEEN])


def test_steps_of_episodes_that_are_mixed_are_never_paired_by_position():
    episodes = played("never")
    order = np.arange(60).reshape(12, 5).T.ravel()
    steps = {k: v[order] for k, v in {**joined(episodes), "eps_id": numbered(episodes)}.items()}
    assert_same(replayed(steps), steps, [SEEN, NEXT, ENDED])
    with pytest.raises(InputError, match="`next_observations` if its steps are out of order"):
        replayed(without(steps, NEXT))


def test_shuffled_transitions_are_refused_where_order_matters():
    steps = shuffled("edge")
    with pytest.raises(InputError, match="shuffled, so `dones` may mark terminations or time"):
        replayed(dones(steps), end="edge")
    with pytest.raises(InputError, match=r"shuffled.*choosing episodes expects episodes in order"):
        cloned(steps, max_episodes=2)
    place = np.random.default_rng(0).uniform(0, 9, (2, 20, 2))
    file = {"obs": place[0], "achieved_goal": place[0], "desired_goal": place[0]}
    file |= {"next_obs": place[1], "next_achieved_goal": place[1]}
    np.savez("demos.npz", **file, actions=np.zeros((20, 2)), terminals=np.zeros(20))
    for algo in ("iql", "td3"):
        with pytest.raises(InputError, match=r"hindsight needs episodes in order.*relabel=none"):
            train(f"algo={algo} env=Plane demos=demos.npz steps=1")
    assert train("algo=iql env=Plane demos=demos.npz steps=1 relabel=none").summary["updates"] == 1


@pytest.mark.parametrize(
    "keys",
    [("observation", "achieved_goal", "desired_goal"), ("obs", "ag", "g"), ("o", "ag", "goals")],
)
def test_goal_entries_may_stand_at_the_top_level(keys):
    path = np.float32([[[step, episode] for step in range(4)] for episode in range(2)])
    goals = np.full((2, 3, 2), 7.0)
    file = dict(zip(keys, (path, path + 1, goals), strict=True))
    found = cloned({**file, "u": np.zeros((2, 3, 2))}, task_of("Plane-v0"), ["next_obs"])
    for name, at in (("obs", path[:, :-1]), ("next_obs", path[:, 1:])):
        assert np.array_equal(found[name], np.concatenate([at, at + 1, goals], -1).reshape(6, 6))


def test_an_unused_key_with_a_row_for_each_step_is_named(caplog):
    cloned({**joined(played("never")), "cut_off": np.zeros(60), "seed": 3, "mean": np.zeros(2)})
    assert caplog.messages == ["demos.npz has steps of cut_off, which are not used."]


@pytest.mark.parametrize("write", [joined, as_minari])
@pytest.mark.parametrize(
    ("key", "change", "message"),
    [
        (SEEN, lambda x: 1000 * x, r"`observations` runs from -\d+.* to \d+.*units of Box"),
        ("actions", np.degrees, r"`actions` runs from -5\d.* to 5\d.*units of Box"),
        ("actions", lambda x: 2 * x + 2, r"`actions` runs from 0\.0.* to 3\.\d"),
        ("rewards", lambda x: 0 * x - 1e300, r"`rewards` runs from -1e\+300.*float32"),
        (SEEN, lambda x: np.float64(x) * 1e300, "`observations` runs from.*float32"),
    ],
)
def test_other_units_are_refused_with_the_range_found(key, change, message, write):
    keys = [key, NEXT] if key == SEEN else [key]
    episodes = [{**e, **{key: change(e[key]) for key in keys}} for e in played("never")]
    with pytest.raises(InputError, match=message):
        replayed(write(episodes))


def test_what_a_live_step_would_pass_is_read():
    steps = joined(episodes_of(DRIFT, 20, scale=500))  # the task itself ignores its bounds
    samples = np.random.default_rng(0).normal(size=(100, 1))  # before the task clipped them
    found = replayed({**steps, "actions": samples}, scale=500)
    assert_same(found, {**steps, "actions": samples.clip(-1, 1)})


@pytest.mark.parametrize("levels", [256, 2])
def test_frames_divided_by_255_are_restored(levels):
    steps = joined(episodes_of(LAMP, 3, levels=levels))
    found = replayed({**steps, SEEN: steps[SEEN] / 255, NEXT: steps[NEXT] / 255}, LAMP)
    assert np.array_equal(found[NEXT], steps[NEXT].transpose(0, 3, 1, 2).reshape(12, -1))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda frames: frames / 127.5 - 1, "`obs` runs from -1 to 1; expected the scale of Box"),
        (lambda frames: frames / 300, "`obs` runs from 0 to 0.85; expected the scale of Box"),
        (lambda frames: frames.swapaxes(1, 2), r"`obs` has shape \(12, 8, 6, 3\)"),
        (lambda frames: frames.transpose(0, 3, 1, 2), r"`obs` has shape \(12, 3, 6, 8\)"),
    ],
)
def test_frames_on_another_scale_or_transposed_are_refused(change, message):
    steps = joined(episodes_of(LAMP, 3))
    with pytest.raises(InputError, match=message):
        replayed({**without(steps, SEEN, NEXT), "obs": change(steps[SEEN])}, LAMP)


@pytest.mark.parametrize(("shift", "fault"), [(0, "repeats"), (1, "runs a step behind")])
def test_next_observations_that_are_not_the_next_are_refused(shift, fault):
    steps = joined(played("never"))
    with pytest.raises(InputError, match=f"`next_observations` {fault}"):
        replayed({**steps, NEXT: np.roll(steps[SEEN], shift, 0)})


@pytest.mark.parametrize(("rule", "chosen"), [("last", [3]), ("any", [1, 3])])
def test_successes_follow_the_tasks_own_rule(rule, chosen):
    episodes, task = played("never"), Task(EnvConfig(id=DRIFT, success=rule), 0)
    file = {**joined(episodes), "infos/is_success": np.isin(range(60), [7, 19])}
    expected = joined([episodes[number] for number in chosen])[SEEN]
    assert np.array_equal(cloned(file, task, successes_only=True)["obs"], expected)


def test_the_memory_check_counts_decoded_pictures(monkeypatch):
    space = spaces.Box(0, 255, (200, 200, 3), np.uint8)
    Path("set").mkdir()
    storage = MinariStorage.new(
        Path("set/data").resolve(), space, spaces.Discrete(2), jpeg_encoding=True
    )
    steps = dict.fromkeys(("actions", "rewards", ENDED, CUT), np.zeros(9, int))
    frames = np.zeros((10, *space.shape), np.uint8)
    storage.update_episodes([EpisodeBuffer(observations=frames, **steps, infos={})])
    assert Path("set/data/main_data.hdf5").stat().st_size < 100_000
    monkeypatch.setattr(demo_episode, "memory_limit", lambda: 2_000_000)
    with pytest.raises(InputError, match="over half of the memory"):
        replayed("set", LAMP)


@pytest.mark.sampled(1)
@pytest.mark.parametrize(
    "task",
    [
        "env=CartPole-v1 env.vector=true",
        "env=ALE/Pong-v5 env.vector=true",
        "env=ALE/Pong-v5",
    ],
)
def test_a_recording_recovers_the_environment_that_played_it(task, monkeypatch, tmp_path):
    run_dir = train(f"algo=random {task} env.num_envs=1 steps=1 eval.max_steps=2").run_dir
    assert (
        evaluate([str(run_dir), "--episodes=1", "--seed=4", "--max-steps=5", "--record=a-v0"]) == 0
    )
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    dataset = minari.load_dataset("a-v0")
    with dataset.recover_environment() as env:
        seen = [env.reset(seed=4)[0], *(env.step(action)[0] for action in dataset[0].actions)]
    assert np.array_equal(seen, dataset[0].observations)


def test_a_recording_holds_no_value_from_the_environment(monkeypatch):
    monkeypatch.setenv("DRIFT_KEY", "swordfish")
    run_dir = train(
        f"algo=random env={DRIFT} steps=1 +env.kwargs.end=${{oc.env:DRIFT_KEY}}"
    ).run_dir
    assert evaluate([str(run_dir), "--episodes=1", "--record=set"]) == 0
    assert "swordfish" not in Path("set/data/metadata.json").read_text()
