import numpy as np
import pytest
from robot_datasets import random_episodes, write_lerobot
from support import SMALL, assembled, train

from rl_train import InputError, load_policy


def write_forks():
    """From one observation, each episode goes left or right three times, ever faster."""
    sides = np.repeat(np.tile([-1.0, 1.0], 20), 3)
    actions = sides * np.tile([10, 20, 30], 40)
    np.savez("forks.npz", obs=np.tile([0, 1, 1], 40), actions=actions, episode_lengths=[3] * 40)


def test_it_takes_either_route_and_keeps_to_it_for_a_chunk():
    write_forks()
    sizes = "algo.chunk=3 algo.hidden=[32,32] algo.batch_size=128 algo.lr=0.01"
    policy, chunks = load_policy(train("env=none demos=forks.npz steps=600", sizes).run_dir), []
    for _ in range(60):
        # The later observations would tell it nothing, so the side comes from its queue.
        chunks.append([policy.act(np.float32([seen]))[0] for seen in (0, 1, 1)])
    right, left = (
        (np.abs(np.array(chunks) - [10 * side, 20 * side, 30 * side]).max(1) < 6).mean()
        for side in (1, -1)
    )
    assert min(left, right) > 0.25
    assert left + right > 0.85
    policy.act(np.float32([0]))
    policy.reset()  # in mid-chunk
    assert policy.act(np.float32([0]))[0] == chunks[0][0]


def test_a_chunk_stops_at_its_episodes_end():
    write_forks()
    with assembled("env=none demos=forks.npz algo.chunk=3", SMALL) as (run, _):
        batch = run.trainers["algo"].learner.chunks(np.array([0, 4, 119]))
    assert batch["valid"].sum(1).tolist() == [3, 2, 1]
    expected = [[-10, -20, -30], [20, 30, 30], [30, 30, 30]]
    np.testing.assert_allclose(30 * batch["action"][..., 0], expected, rtol=1e-6)


def test_chunks_need_every_step_in_order():
    write_forks()
    with pytest.raises(InputError, match="A chunk needs every step"):
        train("env=none demos=forks.npz algo.demos.every=2")
    np.savez("pairs.npz", obs=np.eye(4), actions=np.eye(4))
    with pytest.raises(InputError, match=r"in order\. Set algo\.chunk=1"):
        train("env=none demos=pairs.npz")


@pytest.mark.sampled(0)
def test_the_export_of_a_camera_policy_keeps_the_queue():
    import onnxruntime

    from rl_train.cli.export import main as export

    episodes = random_episodes([12] * 3, top=(32, 32, 3), state=(2,))
    write_lerobot("set", episodes)
    run = train("env=none demos=set steps=20 algo.chunk=3 env.pixels.size=[16,16]", SMALL).run_dir
    assert export([str(run), "policy.onnx"]) == 0
    session, policy = onnxruntime.InferenceSession("policy.onnx"), load_policy(run)
    state = {"state.queue": np.zeros((1, 3, 1), np.float32), "state.step": np.zeros(1, np.int64)}
    for step in range(12):
        seen = {f"observation.{k}": rows[step] for k, rows in episodes[0]["observations"].items()}
        action, *after = session.run(None, {**{k: v[None] for k, v in seen.items()}, **state})
        state = dict(zip(state, after, strict=True))
        np.testing.assert_allclose(action[0], policy.act(seen), atol=1e-3)
