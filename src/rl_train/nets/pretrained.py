"""Taking an encoder from another run's policy file."""

from pathlib import Path

from rl_train.core.errors import InputError
from rl_train.nets.inputs import Inputs
from rl_train.storage.tree_file import POLICY_FORMAT, read_tree


def load_encoder(inputs: Inputs, path: Path) -> None:
    file = path / "policy.safetensors" if path.is_dir() else path
    if not file.is_file():
        raise InputError(f"algo.encoder.load={path} is neither a run folder nor a policy file.")
    weights = read_tree(file, "policy", POLICY_FORMAT).get("weights", {})
    # A vector's encoder means nothing without the normaliser in front of it.
    owner, prefix = (inputs.encoder, "inputs.encoder.") if inputs.pixels else (inputs, "inputs.")
    assert owner is not None
    found = {name.partition(prefix)[2]: w for name, w in weights.items() if prefix in name}
    if not any("inputs.encoder." in name for name in weights):
        raise InputError(f"algo.encoder.load={path} has no encoder. Train one with represent=vae.")
    wanted = owner.state_dict()
    for name in sorted(wanted.keys() | found.keys()):
        theirs, ours = (list(w[name].shape) if name in w else "absent" for w in (found, wanted))
        if theirs != ours:
            raise InputError(
                f"algo.encoder.load={path} does not fit: {name} is {theirs} there and {ours} here. "
                "The observations, env.pixels, algo.inputs and algo.encoder must match."
            )
    owner.load_state_dict(found)
