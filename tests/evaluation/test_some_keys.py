"""A policy that reads only some entries plays a task with the others, and one without them."""

import json
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from support import SMALL, train

import rl_train
from rl_train.cli.evaluate import main as evaluate

DOORS = f"algo=ppo env=keyed_envs:Gates-v0 {SMALL} env.num_envs=2 algo.rollout=8 steps=8"


@pytest.mark.sampled(1)
@pytest.mark.parametrize(("mask_in", "keys"), [("info", ""), ("entry", "algo.actor.keys=[arm]")])
def test_every_way_of_playing_it(mask_in, keys, capsys, caplog, monkeypatch):
    given = f"{DOORS} {keys} +env.kwargs.mask_in={mask_in} env.pixels.stack=2"
    run = train(given, "+eval.env.kwargs.deployed=true eval.video=true").run_dir
    assert "without video" not in caplog.text
    monkeypatch.setenv("DISPLAY", ":0")  # the task opens no window

    for deployed in False, True:
        command = [str(run), "--episodes=2", "--json", f"--set=env.kwargs.deployed={deployed}"]
        scores = []
        for more in ["--render"], [f"--record={deployed}.npz", f"--video={deployed}"]:
            capsys.readouterr()
            assert evaluate([*command, *more]) == 0
            scores.append(json.loads(capsys.readouterr().out)["return_mean"])
        assert Path(f"{deployed}/seed_1.mp4").is_file()
        recorded = np.load(f"{deployed}.npz")
        assert ("observations/critic" in recorded) != deployed

        env = gym.make("Gates-v0", mask_in=mask_in, deployed=deployed)
        policy, actions = rl_train.load_policy(run, env), []
        for seed in range(2):
            policy.reset()
            seen, info = env.reset(seed=seed)
            for _ in range(4):
                actions.append(policy.act(seen, action_mask=info.get("action_mask")))
                seen, *_, info = env.step(actions[-1])
        assert recorded["actions"].tolist() == actions
        assert scores == [sum(actions) / 2] * 2
    train(given.replace("ppo", "bc").replace("algo.rollout=8", ""), "demos=False.npz")


def test_a_batch_may_have_nested_entries_and_ones_that_are_not_read():
    policy = rl_train.load_policy(train(DOORS, "+env.kwargs.mask_in=entry").run_dir)
    batch, _ = gym.make_vec("Gates-v0", 5, mask_in="entry").reset(seed=0)
    alone = [gym.make("Gates-v0", mask_in="entry").reset(seed=seed)[0] for seed in range(5)]
    assert policy.act_batch({**batch, "critic": None}).tolist() == list(map(policy.act, alone))
    with pytest.raises(rl_train.InputError, match=r"Expected a batch.*KeyError: 'arm'"):
        policy.act_batch({key: batch[key] for key in batch if key != "arm"})
