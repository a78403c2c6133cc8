"""These need a GPU, and skip without one."""

import pytest
import torch
from support import (
    RESUME_CASES,
    SMALL_OFF_POLICY,
    assembled,
    fill,
    resume,
    train,
    train_until,
    weights,
    write_random_demos,
    write_teacher,
)

import rl_train
from rl_train.accel.cuda_graphs import CudaGraphs
from rl_train.algos.td3.learner import TD3Learner
from rl_train.core.protocols import Update
from rl_train.core.schedule import Clock

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
RUN = "device=cuda steps=300"
REPLAYING = ["ddpg", "td3", "sac", "sac_v", "redq", "push", "dqn", "sarsa", "c51", "rainbow"]
PPO = "algo=ppo env=Pendulum algo.rollout=50 algo.batch_size=16 algo.clip_schedule=cosine"


@pytest.mark.parametrize("name", [name for name in RESUME_CASES if name != "ray"])
def test_resume_is_exact(name, tmp_path):
    write_random_demos("Pendulum-v1")
    write_teacher("Pendulum-v1")
    alone = train(RESUME_CASES[name], RUN)
    train_until(130, RESUME_CASES[name], RUN, folder=tmp_path / "stopped")
    assert weights(resume(tmp_path / "stopped").run_dir) == weights(alone.run_dir)


@pytest.fixture
def replays(monkeypatch):
    made, replay = [], torch.cuda.CUDAGraph.replay
    monkeypatch.setattr(torch.cuda.CUDAGraph, "replay", lambda g: made.append(replay(g)))
    return made


@pytest.mark.parametrize("case", [*(RESUME_CASES[name] for name in REPLAYING), PPO])
def test_graphs_end_with_the_weights_of_plain_launches(case, replays, monkeypatch):
    with_graphs = train(case, RUN, "algo.lr_schedule=cosine")
    assert len(replays) > 50

    def launch(self, update, batch, clock, variant):
        self.clock.follow(clock)
        return self._warm_up(update, batch)

    monkeypatch.setattr(CudaGraphs, "run", launch)
    assert weights(train(case, RUN, "algo.lr_schedule=cosine").run_dir) == weights(
        with_graphs.run_dir
    )


def test_own_code_is_captured_only_on_request(replays, monkeypatch, caplog):
    shipped = train(RESUME_CASES["td3"], RUN)
    replays.clear()
    loss = TD3Learner.critic_loss
    monkeypatch.setattr(TD3Learner, "critic_loss", lambda *given: loss(*given))
    train(RESUME_CASES["td3"], RUN)
    assert not replays
    asked = train(RESUME_CASES["td3"], RUN, "device.compile=true")
    assert len(replays) > 50
    assert "eagerly" not in caplog.text
    assert weights(asked.run_dir) == weights(shipped.run_dir)


def test_a_graph_that_froze_a_number_is_given_up(caplog):
    graphs, batch = CudaGraphs("algo", torch.device("cuda"), True), {"x": torch.ones(()).cuda()}
    scales, found = [1.0, 1.0, 1.0, 1.0, 2.0, 3.0], []

    def update(batch, clock):
        return Update({"y": batch["x"] * scales[len(found)]})

    for _ in scales:
        found.append(float(graphs.run(update, batch, Clock(1), ()).metrics["y"]))
    assert found == scales
    assert "eagerly" in caplog.text


def test_a_graph_follows_the_clock_and_the_size_of_the_batch():
    graphs, clock = CudaGraphs("algo", torch.device("cuda")), Clock(100)

    def update(batch, clock):
        return Update({"y": batch["x"].sum() + clock.steps})

    for clock.steps, size in enumerate([4, 4, 4, 1, 1, 1, 4]):
        result = graphs.run(update, {"x": torch.ones(size).cuda()}, clock, ())
        assert float(result.metrics["y"]) == size + clock.steps


@pytest.mark.parametrize("name", REPLAYING)
def test_an_update_never_waits_for_the_host(name):
    with assembled(RESUME_CASES[name], RUN) as (run, sampler):
        fill(run, sampler, 100)
        job = run.trainers["algo"]
        batches = list(job.loader.batches(12))
        torch.cuda.set_sync_debug_mode("error")
        try:
            for batch in batches:
                job.learner.prepare()
                update = job.learner.update(batch, run.clock)
        finally:
            torch.cuda.set_sync_debug_mode("default")
        assert update.metrics["critic_loss"].is_cuda


def test_the_replay_on_the_device_holds_what_the_host_does():
    settings = "algo=dqn env=CartPole env.num_envs=3 replay.capacity=90 algo.n_step=3"
    with assembled(SMALL_OFF_POLICY, settings, RUN) as (run, sampler):
        for length in [7, 1, 25, 25, 3] * 4:
            fill(run, sampler, length)
            for batch in run.trainers["algo"].loader.batches(0 if length == 25 else 8):
                batch = {name: column.cpu().numpy() for name, column in batch.items()}
                assert (batch["obs"] == run.buffer["obs"][batch["row"]]).all()
                assert (batch["next_obs"] == run.buffer.next_obs(batch["last_row"])).all()
        assert run.trainers["algo"].loader.resident.table.is_cuda


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_a_policy_learned_on_the_gpu_acts_on_the_cpu(precision):
    settings = "algo=sac env=odd_envs:Echo-v0 algo.alpha=0.1 algo.gamma=0.3 algo.lr=2e-3 steps=2000"
    result = train(settings, f"device=cuda device.precision={precision} eval.episodes=10")
    assert result.summary["eval"]["return_mean"] > -1.8  # the best constant action gets -3.75
    policy = rl_train.load_policy(result.run_dir)
    assert policy.act(policy.observation_space.sample()) in policy.action_space
