"""From an algorithm's config to its networks and optimisers."""

from collections.abc import Iterable
from typing import Any, TypeVar

from gymnasium import spaces
from torch import Tensor

from rl_train.algos.common.config import AlgoConfig
from rl_train.core.errors import InputError
from rl_train.core.network_config import KeysConfig, NetworkConfig, OwnModule
from rl_train.core.spec import MASK_KEY, PRIVILEGED_KEYS, Observations
from rl_train.nets.inputs import Inputs
from rl_train.nets.network import Network
from rl_train.nets.optimiser import ADAM_BETA2, Optimiser
from rl_train.nets.policy import SavedPolicy
from rl_train.nets.pretrained import load_encoder
from rl_train.nets.registry import registered_name
from rl_train.wiring.wiring import Wiring

PolicyT = TypeVar("PolicyT", bound=SavedPolicy)
NetworkT = TypeVar("NetworkT", bound=Network)
ADAMW_WEIGHT_DECAY = 0.01


def make_policy(
    cls: type[PolicyT], config: AlgoConfig, network: NetworkConfig, run: Wiring, **head: Any
) -> PolicyT:
    """`network` is `config.actor`, or `config.critic` for a policy that acts by its values."""
    layout = {
        "inputs": input_layout(config, network, run),
        "hidden": hidden_widths(config, network),
    }
    return place(cls(run.spec, **layout, **head, **network_options(config, network)), config, run)


def make_critic_inputs(config: Any, run: Wiring, actor: SavedPolicy) -> Inputs | None:
    """None if the critic reads the keys that the actor does, and so can share its inputs."""
    layout = input_layout(config, config.critic, run, acts=False)
    if layout.get("keys") == actor.layout["inputs"].get("keys"):
        return None
    if config.encoder.store_latents:
        raise InputError("algo.encoder.store_latents needs the same keys for actor and critic.")
    return run.device.place(Inputs(run.spec.obs, **layout))


def with_inputs(critic: NetworkT, inputs: Inputs | None) -> NetworkT:
    """They are then trained, saved and taken over with the critic."""
    if inputs is not None:
        critic.add_module("inputs", inputs)
    return critic


def input_layout(
    config: AlgoConfig, network: KeysConfig, run: Wiring, acts: bool = True
) -> dict[str, Any]:
    """The arguments of `nets.inputs.Inputs`."""
    encoder, whole = config.encoder, run.spec.obs
    keys = chosen_keys(network, whole, acts)
    obs, ignored = whole.only(keys), run.task.ignored_inputs()
    layout = {**config.inputs.model_dump(exclude={"history"}), "ignored": ignored}
    if keys is not None:
        places = {column: place for place, column in enumerate(whole.columns_of(obs))}
        layout |= {"keys": keys, "ignored": [places[i] for i in ignored if i in places]}
    wants_encoder = "encoded" in run.traits or encoder.load or encoder.module
    if obs.images or (wants_encoder and not whole.images):
        shape = encoder.model_dump(include={"latent", "channels", "peak", "shift", "sub_pixel"})
        layout["encoder"] = {**shape, **_own_module(encoder)}
        layout["encoder"] |= {"nature": True} if encoder.nature else {}
    elif wants_encoder and acts:
        raise InputError(f"The policy's keys, {keys}, have no image for an encoder to take.")
    return layout


def chosen_keys(network: KeysConfig, obs: Observations, acts: bool) -> list[str] | None:
    """In the space's own order. None: the whole observation."""
    offered = list(obs.space) if isinstance(obs.space, spaces.Dict) else []
    wanted = network.keys
    if wanted is None:
        wanted = [key for key in offered if not (acts and key in PRIVILEGED_KEYS)] or offered
    elif wanted == "all":
        return None
    elif unknown := [key for key in wanted if key not in offered]:
        has = f"has {', '.join(map(str, offered))}" if offered else "is no Dict"
        raise InputError(f"A network's keys name {unknown[0]}, but the observation {has}.")
    needed = [*wanted, *[MASK_KEY] * (obs.observed_mask is not None)]
    keys = [key for key in offered if key in needed]
    return None if keys == offered else keys


def place(policy: PolicyT, config: AlgoConfig, run: Wiring) -> PolicyT:
    """Gives a new policy any pretrained encoder, and moves it to the device."""
    inputs: Any = policy.inputs
    if config.encoder.load:
        load_encoder(inputs, config.encoder.load)
    if config.encoder.frozen and inputs.encoder is not None:
        inputs.freeze()
    return run.device.place(policy)


def hidden_widths(config: AlgoConfig, network: NetworkConfig) -> list[int]:
    return config.hidden if network.hidden is None else network.hidden


def network_options(config: AlgoConfig, network: NetworkConfig, **changes: Any) -> dict[str, Any]:
    """The keyword arguments of `nets.factory.make_network`. `changes` are for the MLP alone."""
    shared = config.model_dump(include={"activation", "init", "output_scale"})
    own = network.model_dump(include={"norm", "dropout", "residual"}, exclude_defaults=True)
    return _own_module(network) or {**shared, **own, **changes}


def make_optimiser(
    config: AlgoConfig, parameters: Iterable[Tensor], lr: float | None = None
) -> Optimiser:
    usual_decay = ADAMW_WEIGHT_DECAY if config.optimiser == "adamw" else 0.0
    return Optimiser(
        parameters,
        lr or config.lr,
        config.optimiser,
        config.lr_schedule,
        config.max_grad_norm,
        config.optimiser_eps,
        betas=(config.adam_beta1, ADAM_BETA2),
        milestones=dict.fromkeys(config.lr_milestones, config.lr_factor),
        weight_decay=usual_decay if config.weight_decay is None else config.weight_decay,
    )


def _own_module(own: OwnModule) -> dict[str, Any]:
    return {"module": registered_name(own.module), "kwargs": own.kwargs} if own.module else {}
