import json
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from support import SMALL, SMALL_OFF_POLICY, train
from sweep_envs import SPACES

import rl_train
from rl_train.cli.export import main
from rl_train.core.errors import InputError, RunError
from rl_train.core.spec import Spec
from rl_train.envs.make import make_env
from rl_train.export.to_onnx import export
from rl_train.nets.policy import SavedPolicy

OFF = f"{SMALL_OFF_POLICY} steps=60 algo.inputs.normalise=true"
PPO = f"algo=ppo {SMALL} steps=64 algo.rollout=32 algo.epochs=1 algo.output_scale=3"
RECURRENT = f"{PPO} algo.recurrent=true algo.previous_action=true algo.previous_reward=true"
# Overrides, observations, actions.
CASES = {
    "td3": (f"algo=td3 {OFF}", "nested", "lopsided"),
    "sac": (f"algo=sac {OFF}", "offset", "lopsided"),
    "crossq": (f"algo=crossq {OFF}", "plain", "lopsided"),
    "td7": (f"algo=td7 {OFF} algo.embedding=8", "nested", "lopsided"),
    "gaussian": (PPO, "plain", "lopsided"),
    "beta": (f"{PPO} algo.distribution=beta", "plain", "lopsided"),
    "categorical": (PPO, "nested", "offset"),
    "several": (PPO, "plain", "several"),
    "switches": (PPO, "plain", "switches"),
    "recurrent": (RECURRENT, "nested", "lopsided"),
    "recurrent_choices": (RECURRENT, "offset", "several"),
    "history": (f"{RECURRENT} algo.inputs.history=3", "nested", "lopsided"),
    "dqn": (f"algo=dqn {OFF} algo.init=orthogonal", "plain", "offset"),
    "rainbow": (f"algo=rainbow {OFF} algo.init=orthogonal", "nested", "offset"),
}
INPUTS = {
    "plain": lambda obs: {"observation": obs},
    "offset": lambda obs: {"observation": obs},
    # A key is called "reward", so all take a prefix.
    "nested": lambda obs: {
        "observation.body.0": obs["body"][0],
        "observation.body.1": obs["body"][1],
        **{f"observation.{key}": obs[key] for key in ("reward", "dials", "count")},
    },
}


def play_both(run_dir, env, inputs_of):
    """Two episodes, stepped as docs/video-and-export.md says. Returns the actions."""
    assert main([str(run_dir), "out/policy.onnx"]) == 0
    session = onnxruntime.InferenceSession("out/policy.onnx")
    initial = json.loads(session.get_modelmeta().custom_metadata_map["initial_state"])
    assert session.get_outputs()[0].shape == ["batch", *env.action_space.shape]
    assert all(given.shape[0] == "batch" for given in session.get_inputs())
    reads_reward = "previous_reward: true" in (run_dir / ".hydra/config.yaml").read_text()
    assert ("reward" in [given.name for given in session.get_inputs()]) == reads_reward
    assert b".py" not in Path("out/policy.onnx").read_bytes()  # no path of this machine
    policy, actions = rl_train.load_policy(run_dir), []
    for seed in range(2):
        (obs, _), reward = env.reset(seed=seed), 0.0
        state = {name: np.float32([value]) for name, value in initial.items()}
        policy.reset()
        for _ in range(10):
            given = {name: np.asarray(value)[None] for name, value in inputs_of(obs).items()}
            given |= {"reward": np.float32([reward]), **state}
            action, *after = session.run(
                None, {i.name: given[i.name] for i in session.get_inputs()}
            )
            state = dict(zip(state, after, strict=True))
            assert action[0] in env.action_space
            np.testing.assert_allclose(
                action[0], policy.act(obs, reward=reward), rtol=1e-4, atol=1e-5
            )
            obs, reward, *_ = env.step(action[0])
            actions.append(action[0])
    return np.array(actions)


@pytest.mark.sampled(1, always=["history"])
@pytest.mark.parametrize("name", CASES)
def test_the_graph_acts_as_the_policy_on_raw_observations(name):
    given, sees, does = CASES[name]
    shapes = f"+env.kwargs.sees={sees} +env.kwargs.does={does}"
    run = train("env=sweep_envs:Shaped-v0", shapes, given)
    env = make_env("sweep_envs:Shaped-v0", sees=sees, does=does)
    actions = play_both(run.run_dir, env, INPUTS[sees])
    assert len(np.unique(actions, axis=0)) > 1, "a constant policy would prove little"


def test_a_fetch_policy_takes_its_features_and_normaliser_along():
    run = train("algo=td3 env=FetchPush", OFF)
    assert play_both(run.run_dir, make_env("FetchPush-v4"), dict).std(0).min() > 0


def test_what_cannot_be_exported_is_refused_with_the_reason(capsys):
    run = train("algo=random steps=10").run_dir
    assert main([str(run), "out.onnx"]) == 2
    assert "random policy" in capsys.readouterr().err
    assert main([str(run), str(run / "policy.safetensors")]) == 2
    assert ".onnx" in capsys.readouterr().err

    class Searching(SavedPolicy):
        kind = "searching"

    with pytest.raises(InputError, match="plans"):
        export(Searching(Spec(SPACES["plain"], SPACES["plain"])), Path("out.onnx"))
    assert not Path("out.onnx").exists()


def test_a_graph_that_tracing_got_wrong_is_not_written():
    class Branching(SavedPolicy):
        def greedy(self, obs):
            return obs.tanh() if obs[0, 0] > 2 else -obs.tanh()

    class Alternating(SavedPolicy):
        sign = 1

        def greedy(self, obs):
            self.sign = -self.sign
            return self.sign * obs.tanh()

    spec = Spec(SPACES["plain"], SPACES["plain"])
    with pytest.raises(InputError, match="cannot trace this policy"):
        export(Branching(spec), Path("out.onnx"))
    with pytest.raises(RunError, match="disagree"):
        export(Alternating(spec), Path("out.onnx"))
    assert not Path("out.onnx").exists()
