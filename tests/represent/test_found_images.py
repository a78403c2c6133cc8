"""Images, wherever they lie in an observation."""

import gymnasium as gym
import numpy as np
import onnxruntime
import pytest
from gymnasium import spaces
from support import SMALL, resume, train

import rl_train
from rl_train.cli import export
from rl_train.core.images import PinnedPixels, Pixels
from rl_train.core.spec import Spec
from rl_train.envs.contract import BrokenContract, ObservationCheck
from rl_train.evaluation.scoring import score_policy
from rl_train.storage import migrations

LAMP = f"algo=ppo env=convention_envs:Lamp-v0 {SMALL} algo.rollout=60 algo.encoder.channels=4"
STACKED = "env.wrappers=[{_target_:gymnasium.wrappers.FrameStackObservation,stack_size:2}]"
TWO, POINT = spaces.Discrete(2), spaces.Box(-1, 1, (1,))


def box(*shape, high=255, dtype=np.uint8):
    return spaces.Box(0, high, shape, dtype)


@pytest.mark.parametrize(
    ("space", "shapes"),
    [
        (box(4, 8, 9, 3), [(12, 8, 9)]),
        (box(4, 3, 8, 9), [(12, 8, 9)]),
        (box(4, 8, 9, 1, high=1, dtype=np.float32), [(4, 8, 9)]),
        (box(16, 16, high=1, dtype=np.float32), [(1, 16, 16)]),
        (box(16, 20, dtype=np.float32), [(1, 16, 20)]),
        (box(30, 16, high=1, dtype=np.float32), []),
        (box(8, 9, 3, dtype=np.int64), [(3, 8, 9)]),
        (box(5, 5, 12), [(12, 5, 5)]),
        (box(16, 8, 8), [(16, 8, 8)]),
        (spaces.Tuple([box(8, 9), POINT, box(3, 4, 5)]), [(1, 8, 9), (3, 4, 5)]),
        (spaces.Dict(a=spaces.Dict(b=spaces.Tuple([POINT, box(8, 9, 3)]))), [(3, 8, 9)]),
        (box(5, 5, high=1, dtype=np.float32), []),
        (spaces.Dict(action_mask=box(1, 1, 2, high=1, dtype=np.float32)), []),
    ],
)
def test_images_are_found_and_stay_so_in_a_file(space, shapes):
    spec = Spec(space, TWO)
    for one in (spec, Spec.from_json(spec.to_json())):
        assert [image.shape for image in one.obs.images.values()] == shapes


def test_each_frame_of_a_tasks_stack_is_made_grey_and_small_by_itself():
    frames = np.zeros((2, 4, 4, 3), np.uint8)
    frames[0, :2, :, 0], frames[1, :, :2, 1] = 100, 200
    obs = Spec(box(2, 4, 4, 3), TWO, Pixels(grey=True, size=(2, 2))).obs
    assert obs.flatten(frames).tolist() == [30, 30, 0, 0, 117, 0, 117, 0]


def test_a_nested_image_is_checked_as_any_other():
    obs = Spec(spaces.Tuple([POINT, box(4, 4, high=1, dtype=np.uint8), box(4, 4)]), TWO).obs
    with pytest.raises(BrokenContract, match="on the scale of its space"):
        ObservationCheck(obs).flatten(([0], np.zeros((4, 4)), np.full((4, 4), 0.5)), None)


def test_a_stack_of_colour_frames_is_learned():
    assert train(LAMP, STACKED, "steps=600 eval.episodes=5").summary["eval"]["return_mean"] == 6


def test_the_export_of_a_nested_stack_acts_as_the_policy():
    shrunk = "env.pixels.size=[6,6] env.pixels.grey=true"
    run = train(LAMP, STACKED, shrunk, "+env.kwargs.nested=true steps=300").run_dir
    assert export.main([str(run), "policy.onnx"]) == 0
    policy, session = rl_train.load_policy(run), onnxruntime.InferenceSession("policy.onnx")
    env = gym.wrappers.FrameStackObservation(gym.make("convention_envs:Lamp-v0", nested=True), 2)
    seen = [env.reset(seed=seed)[0] for seed in range(10)]
    inputs = {f"rig.{i}": np.array([one["rig"][i] for one in seen]) for i in range(2)}
    [actions] = session.run(None, {**inputs, "wind": np.array([one["wind"] for one in seen])})
    assert actions.tolist() == [policy.act(one) for one in seen]
    assert set(actions) == {0, 1}


def test_spaces_stored_without_a_layout_keep_their_numbers_in_order():
    stored = Spec(box(2, 4, 4, 3), TWO).to_json()
    del stored["layout"], stored["pixels"]
    obs, frames = Spec.from_json(migrations.spaces(stored)).obs, np.arange(96).reshape(2, 4, 4, 3)
    assert (obs.images, obs.flatten(frames).tolist()) == ({}, [*range(96)])


@pytest.mark.parametrize(
    "task", [STACKED, "env=convention_envs:Lift-v0 env.wrappers=[convention_envs.AnyFloor]"]
)
def test_a_run_that_did_not_find_its_images_or_masks_resumes_and_is_scored(task, monkeypatch):
    with monkeypatch.context() as blind:
        blind.setattr(
            "rl_train.envs.task.Spec", lambda o, a, *_, **__: Spec(o, a, PinnedPixels(images=[]))
        )
        run = train(LAMP, task, "steps=60 env.num_envs=1").run_dir
    assert resume(run, "steps=120").summary["steps"] == 120
    assert score_policy(run, None, 1, 0)["episodes"] == 1
