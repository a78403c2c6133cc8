"""Stored work stays readable, and a damaged file is refused in words.

The files in fixtures/format1 were written by the first release, and those in format1_later_kinds by
the first version that had each kind of policy. Never make them again: a change that fails these
tests needs a migration.
"""

import json
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
import torch
from safetensors import safe_open
from safetensors.numpy import load_file, save_file
from support import TESTS, metrics, resume, summary, train, weights

import rl_train
from rl_train import InputError
from rl_train.cli import evaluate, report
from rl_train.storage.tree_file import read_tree, write_tree

FORMAT_1 = TESTS / "fixtures" / "format1"
PLAYED = json.loads((FORMAT_1 / "played.json").read_text())
LATER_KINDS = TESTS / "fixtures" / "format1_later_kinds"
PLAYED_LATER = json.loads((LATER_KINDS / "played.json").read_text())


@pytest.fixture
def stored_run():
    return Path(shutil.copytree(FORMAT_1 / "run", "run"))


def checkpoint_of(run):
    return max((run / "checkpoints").iterdir())


def policy_of(kind):
    return Path(shutil.copy(FORMAT_1 / f"{kind}.safetensors", "."))


def rewrite_header(path, change):
    with safe_open(path, "np") as file:
        header = json.loads(file.metadata()["rl_train"])
    change(header)
    save_file(load_file(path), path, {"rl_train": json.dumps(header)})


def test_a_run_of_format_1_resumes_with_all_that_it_held(stored_run):
    before, curve = load_file(checkpoint_of(stored_run)), metrics(stored_run)
    halfway = weights(stored_run)
    assert (summary(stored_run)["status"], summary(stored_run)["steps"]) == ("interrupted", 100)

    finished = resume(stored_run).summary
    assert (finished["status"], finished["steps"], finished["updates"]) == ("finished", 160, 30)
    assert metrics(stored_run)[: len(curve)] == curve
    assert weights(stored_run) != halfway
    after = load_file(checkpoint_of(stored_run))
    for column in ("obs", "action", "reward"):
        name = f"/parts/store/columns/{column}"
        assert np.array_equal(after[name][:100], before[name][:100])
    assert evaluate.main([str(stored_run), "--episodes=1"]) == report.main([str(stored_run)]) == 0


@pytest.mark.parametrize("kind", [*PLAYED, *PLAYED_LATER])
def test_a_policy_of_format_1_acts_as_it_did(kind):
    folder, played = FORMAT_1 if kind in PLAYED else LATER_KINDS, (PLAYED | PLAYED_LATER)[kind]
    policy = rl_train.load_policy(folder / f"{kind}.safetensors")
    policy.reset()
    actions = [policy.act(np.float32(observation)) for observation in played["observations"]]
    np.testing.assert_allclose(actions, played["actions"], atol=1e-3)


def test_demonstrations_of_format_1_are_learned_from():
    result = train(f"algo=bc env=Pendulum steps=2 demos={FORMAT_1 / 'demos.npz'}")
    assert result.summary["updates"] == 2


def random_tree(rng, depth=3):
    shape = rng.integers(0, 4, rng.integers(0, 3))
    match rng.integers(8 if depth else 6):
        case 0:
            return [None, True, "é/__", float("inf"), 2**100][rng.integers(5)]
        case 1:
            return rng.normal()
        case 2:
            return np.asarray(rng.normal(0, 99, shape)).astype(rng.choice(["f4", "f8", "i8", "?"]))
        case 3:
            return rng.random((3, 4)).T[::2]
        case 4:
            return torch.tensor(rng.random(shape))
        case 5:
            return np.array([{"cost": rng.random(2), "name": "x"}, {}], object)
        case 6:
            return [random_tree(rng, depth - 1) for _ in range(rng.integers(4))]
    return {f"key{n}": random_tree(rng, depth - 1) for n in range(rng.integers(4))}


@pytest.mark.parametrize("seed", range(20))
def test_any_state_comes_back_as_it_was_written(seed):
    rng = np.random.default_rng(seed)
    state = {f"part{n}": random_tree(rng) for n in range(6)}
    write_tree(Path("state"), "checkpoint", 1, {**state, "rng": rng.bit_generator.state})
    back = read_tree(Path("state"), "checkpoint", 1)

    twin = np.random.default_rng()
    twin.bit_generator.state = back.pop("rng")
    assert twin.random() == rng.random()
    with np.printoptions(precision=17), torch._tensor_str.printoptions(precision=17):
        assert repr(back) == repr(state)  # types and shapes too


def layout(**values):
    return lambda header: header["tree"]["layout"].update(values)


def observing(space):
    return lambda header: header["tree"]["spaces"].update(observation=space)


BYTES = {"type": "Box", "dtype": "uint8", "low": 0, "high": 255}


@pytest.mark.parametrize(
    ("kind", "change", "message"),
    [
        ("deterministic", lambda header: header.update(format=2), "policy format 2"),
        ("deterministic", lambda header: header.update(format="new"), "not an rl-train policy"),
        ("deterministic", lambda header: header.update(kind="checkpoint"), "is a checkpoint file"),
        ("deterministic", lambda header: header["tree"].update(kind="os:system"), "unknown kind"),
        ("deterministic", lambda header: header["tree"].update(kind=[]), "unknown kind"),
        ("deterministic", lambda header: header.pop("tree"), "not an rl-train policy"),
        ("deterministic", layout(hidden=[10**6] * 2), "do not match"),
        ("random", observing({**BYTES, "shape": [10**12]}), "limit"),
        ("random", observing({**BYTES, "shape": [1, 10**6]}), "limit"),
        (
            "random",
            observing({"type": "Tuple", "items": [{**BYTES, "shape": [2**24]}] * 999}),
            "limit",
        ),
        ("muzero", layout(simulations=10**12), "limit"),
        ("planner", layout(settings={"horizon": 10**12}), "limit"),
    ],
)
def test_a_doctored_policy_is_refused(kind, change, message):
    rewrite_header(path := policy_of(kind), change)
    with pytest.raises(InputError, match=message):
        rl_train.load_policy(path)


def spoilt(whole):
    """Cut short at several places, of another kind, and claiming a header of an exabyte."""
    cuts = [whole[:length] for length in (0, 5, len(whole) // 2, len(whole) - 1)]
    return [*cuts, b"\x80\x04N.", (2**60).to_bytes(8, "little") + whole[8 : len(whole) // 2]]


def test_a_spoilt_policy_is_refused():
    for content in spoilt((path := policy_of("deterministic")).read_bytes()):
        path.write_bytes(content)
        with pytest.raises(InputError, match="truncated, or is not an rl-train policy"):
            rl_train.load_policy(path)


def test_a_spoilt_checkpoint_is_refused_and_the_run_left_alone(stored_run):
    path, curve = checkpoint_of(stored_run), metrics(stored_run)
    for content in spoilt(path.read_bytes()):
        path.write_bytes(content)
        with pytest.raises(InputError, match="truncated or damaged"):
            resume(stored_run)
    shutil.copy(stored_run / "policy.safetensors", path)
    with pytest.raises(InputError, match="is a policy file, not a checkpoint"):
        resume(stored_run)
    assert metrics(stored_run) == curve


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda header: header.update(format=9), "checkpoint format 9"),
        (lambda header: header["tree"].pop("about"), "damaged"),
        (lambda header: header["tree"]["about"].update(threads=10**9), "damaged"),
        (lambda header: header["tree"]["parts"].pop("store"), "does not fit"),
    ],
)
def test_a_doctored_checkpoint_is_refused(stored_run, change, message):
    rewrite_header(checkpoint_of(stored_run), change)
    with pytest.raises(InputError, match=message):
        resume(stored_run)
    assert summary(stored_run)["status"] == "interrupted"


def test_spoilt_demonstrations_are_refused():
    for content in spoilt((FORMAT_1 / "demos.npz").read_bytes())[::2]:
        Path("demos.npz").write_bytes(content)
        with pytest.raises(InputError, match=r"truncated, or is not an \.npz"):
            train("algo=bc env=Pendulum demos=demos.npz")

    assert evaluate.main([str(policy_of("deterministic")), "--episodes=1", "--record=set"]) == 0
    (data,) = Path("set").rglob("*.hdf5")
    with h5py.File(data, "r+") as file:
        del file["episode_0/actions"]
        file.create_dataset("episode_0/actions", (10**13, 1), "f4", chunks=(100, 1))
    with pytest.raises(InputError, match="unpacks to 40,000 GB"):
        train("algo=bc env=Pendulum demos=set")
    data.write_bytes(data.read_bytes()[:1000])
    with pytest.raises(InputError, match="not a whole Minari dataset"):
        train("algo=bc env=Pendulum demos=set")
