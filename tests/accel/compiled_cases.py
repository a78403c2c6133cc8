"""Runs whose updates compile, and how to compare them with eager ones."""

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file
from support import RESUME_CASES, SMALL, SMALL_OFF_POLICY, train, write_random_demos

from rl_train.core.schedule import Clock
from rl_train.storage.checkpoint_file import load_checkpoint

TD3 = f"algo=td3 env=Pendulum {SMALL_OFF_POLICY}"
ON_POLICY = f"env=Pendulum {SMALL} env.num_envs=1 algo.rollout=40"
NAMED = "ddpg td3 sac sac_v push dqn sarsa c51 rainbow uvd bc muzero open_td3 open_sac_v open_ppo"
CASES = {
    **{name: RESUME_CASES[name] for name in f"{NAMED} open_rainbow own_sac own_a2c".split()},
    **{name: RESUME_CASES[name] for name in ("tqc", "crossq", "td7", "sac_demos", "td3_bc", "iql")},
    "simba_v2": RESUME_CASES["simba_v2"],
    "tdmpc2": RESUME_CASES["tdmpc2"],
    "hindsight_cloning": RESUME_CASES["hindsight_cloning"],
    "milestones": f"{TD3} algo.lr_milestones=[0.5,0.7]",
    "ppo": f"algo=ppo {ON_POLICY} algo.epochs=2 algo.clip_schedule=cosine algo.lr_schedule=linear",
    "adaptive": f"algo=ppo {ON_POLICY} algo.epochs=2 algo.lr_schedule=adaptive algo.smoothness=1",
    "smooth": f"{TD3} algo.smoothness=1 algo.inputs.history=2",
    "beta": f"algo=a2c {ON_POLICY} algo.distribution=beta algo.entropy_weight=0.1",
    "trpo": f"algo=trpo {ON_POLICY} algo.epochs=2",
    "decay": f"{TD3} algo.weight_decay=0.5 algo.max_grad_norm=0.1 algo.lr_schedule=cosine",
    "keys": f"algo=td3 env=privileged_envs:Weighed-v0 {SMALL_OFF_POLICY}",
    "fading": f"{RESUME_CASES['push']} objects.lasso=0.1 objects.lasso_steps=60 "
    "algo.penalties_end=0.8",
    "encoder": f"{TD3} algo.encoder.module=own_networks.Noisy",
}
# Every shipped learner that compiles, and a run that has it.
LEARNERS = {
    "A2CLearner": CASES["beta"],
    "BCLearner": CASES["bc"],
    "BCOLearner": f"{RESUME_CASES['bco']} algo.learning_starts=40 algo.round_steps=20",
    "C51Learner": CASES["rainbow"],
    "CrossQLearner": CASES["crossq"],
    "DQNLearner": f"{CASES['dqn']} algo.target_every=4",
    "GoalDensity": CASES["uvd"],
    "IQLLearner": CASES["iql"],
    "MuZeroLearner": CASES["muzero"],
    "PPOLearner": CASES["ppo"],
    "SACLearner": CASES["sac"],
    "SACVLearner": CASES["sac_v"],
    "SarsaLearner": CASES["sarsa"],
    "SimbaV2Learner": CASES["simba_v2"],
    "TD3BCLearner": CASES["td3_bc"],
    "TD3Learner": CASES["push"],
    "TD7Learner": CASES["td7"],
    "TDMPC2Learner": CASES["tdmpc2"],
    "TQCLearner": CASES["tqc"],
    "TRPOLearner": CASES["trpo"],
    "UVDLearner": CASES["uvd"],
}
SHORT_AND_SLOW = "env.max_episode_steps=20 algo.lr=3e-4"


def as_a_round(updates, variant=()):
    """Makes each call a round of its own. The first of a variant is eager."""

    def run(update, batch, clock):
        result = updates.run(update, batch, clock, variant)
        updates.end_round(Clock(1))
        return result

    return run


def outcome(case, setting, steps=120):
    result = train(case, f"steps={steps} device.compile={setting} {SHORT_AND_SLOW}")
    assert result.summary["hardware"]["compiled"] == (setting == "true")
    state = load_checkpoint(result.run_dir / "checkpoints")
    return state["torch_rng"]["cpu"], load_file(result.run_dir / "policy.safetensors"), state


def assert_agree(case, steps=120):
    write_random_demos("Pendulum-v1")
    (rng, ours, state), (eager_rng, eager, eager_state) = (
        outcome(case, setting, steps) for setting in ("true", "false")
    )
    assert torch.equal(rng, eager_rng)
    # A bias in front of BatchNorm has a gradient of pure rounding, which Adam magnifies.
    tolerance = 5e-3 if "batch " in f"{case} " or "Noisy" in case or "crossq" in case else 2e-5
    for name, values in eager.items():
        np.testing.assert_allclose(ours[name], values, rtol=1e-4, atol=tolerance, err_msg=name)
    metrics, eager_metrics = (s["parts"]["jobs/algo"]["metrics"] for s in (state, eager_state))
    assert metrics == pytest.approx(eager_metrics, rel=100 * tolerance, abs=10 * tolerance)
