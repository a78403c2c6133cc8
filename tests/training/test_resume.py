import pytest
from safetensors.numpy import load_file
from support import (
    RESUME_CASES,
    metrics,
    resume,
    train,
    train_until,
    weights,
    write_random_demos,
    write_teacher,
)

from rl_train.config.catalogue import Catalogue
from rl_train.config.checked import PART_GROUPS

RUN = "steps=300 eval.every=200 log.every=50"
HEADLINE = ("td3", "sac", "ppo", "dqn", "hgg", "graph_hgg", "push", "process")


def curves(folder):
    return [
        {k: v for k, v in line.items() if not k.startswith("time/")} for line in metrics(folder)
    ]


def last_checkpoint(folder):
    arrays = load_file(max((folder / "checkpoints").iterdir()))
    return {name: array.tobytes() for name, array in arrays.items()}


@pytest.mark.sampled(11, always=HEADLINE)
@pytest.mark.parametrize("name", RESUME_CASES)
def test_a_run_interrupted_in_mid_episode_ends_as_one_left_alone(name, tmp_path):
    case = RESUME_CASES[name]
    write_random_demos("Pendulum-v1")
    write_teacher("Pendulum-v1")
    alone = train(RUN, case)
    train_until(130, RUN, case, folder=tmp_path / "stopped")
    halfway = weights(tmp_path / "stopped")
    resumed = resume(tmp_path / "stopped")

    assert resumed.summary["status"] == "finished"
    assert weights(resumed.run_dir) == weights(alone.run_dir)
    assert last_checkpoint(resumed.run_dir) == last_checkpoint(alone.run_dir)
    assert curves(resumed.run_dir) == curves(alone.run_dir)
    assert not halfway or halfway != weights(alone.run_dir), "the case must go on learning"


@pytest.mark.parametrize("name", sorted(RESUME_CASES.keys() - {*HEADLINE, "ray"}))
def test_every_case_trains(name):
    """Not sampled, so that no commit leaves a method that cannot run."""
    write_random_demos("Pendulum-v1")
    write_teacher("Pendulum-v1")
    assert train(RESUME_CASES[name], "steps=100").summary["status"] == "finished"


@pytest.mark.parametrize("group", [*PART_GROUPS, "sampler"])
def test_every_shipped_option_has_a_resume_case(group):
    listed = {item for case in RESUME_CASES.values() for item in case.split()}
    shipped = {f"{group}={name}" for name in Catalogue().options(group)}
    assert shipped - listed - {f"{group}=none", "sampler=inline"} == set()
