"""From a stored observation to a network's input. Part of the policy, so that it is saved too."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from rl_train.core.protocols import Array, Batch
from rl_train.core.spec import Observations
from rl_train.nets.encoders import Encoder, ImageEncoder, NatureEncoder, VectorEncoder
from rl_train.nets.optimiser import Optimiser
from rl_train.nets.scaling import Normaliser, RobustNormaliser

# A replay buffer's statistics drift slowly, so most batches need not be counted.
OBSERVE_EVERY = 10


class Inputs(nn.Module):
    """Takes `keys`, drops `ignored` of those and any mask, normalises, and applies any encoder.

    With `goal_offset`, the achieved goal gives way to the desired goal minus the achieved one.
    Where there are images the encoder takes those alone, and the other entries follow its latent.
    """

    kept: Tensor
    columns: Tensor | None

    def __init__(
        self,
        obs: Observations,
        normalise: bool = False,
        clip: float = 10.0,
        min_std: float = 1e-4,
        ignored: Sequence[int] = (),
        goal_offset: bool = False,
        encoder: dict[str, Any] | None = None,
        keys: Sequence[str] | None = None,
        robust: bool = False,
    ) -> None:
        super().__init__()
        whole, obs = obs, obs.only(keys)
        columns = torch.tensor(whole.columns_of(obs)) if obs.size < whole.size else None
        self.register_buffer("columns", columns, persistent=False)
        self.pixels, self.others = obs.pixels, obs.size - obs.pixels
        self.achieved, self.desired = (
            slice(max(goal.start - obs.pixels, 0), max(goal.stop - obs.pixels, 0))
            for goal in (obs.achieved, obs.desired)
        )
        self.goal_offset = goal_offset and obs.goal_space is not None
        replaced = range(self.others)[self.achieved] if self.goal_offset else range(0)
        hidden = [*ignored, *range(obs.size)[obs.mask]]
        dropped = {index - obs.pixels for index in hidden}.union(replaced)
        kept = sorted(set(range(self.others)) - dropped)
        self.keeps_all = len(kept) == self.others
        self.register_buffer("kept", torch.tensor(kept, dtype=torch.int64), persistent=False)
        self.size = len(kept) + len(replaced)
        scaling = RobustNormaliser if robust else Normaliser
        self.normaliser = scaling(self.size, clip, min_std) if normalise and self.size else None

        self.encoder: Encoder | None = None
        self.frozen, self.shift, self.sub_pixel = False, 0, False
        own = {key: value for key, value in (encoder or {}).items() if key in ("module", "kwargs")}
        if encoder is not None and obs.images:
            sizes = encoder["latent"], encoder["channels"], encoder["peak"]
            cls = NatureEncoder if encoder.get("nature") else ImageEncoder
            self.encoder = cls(obs, *sizes, **own)
            self.size += self.encoder.size
            self.shift, self.sub_pixel = encoder.get("shift", 0), encoder.get("sub_pixel", False)
        elif encoder is not None:
            self.encoder = VectorEncoder(self.size, encoder["latent"], **own)
            self.size = self.encoder.size

    def freeze(self) -> None:
        """The encoder stays as it is, and so does the normaliser if that precedes it."""
        self.requires_grad_(False)
        self.frozen = True

    def observe(self, obs: Tensor) -> None:
        if self.normaliser is not None and (self.pixels or not self.frozen):
            self.normaliser.observe(self._entries(self._chosen(obs)))

    def forward(self, obs: Tensor) -> Tensor:
        return self.encode(self.prepare(obs))

    def on_array(self, obs: Array) -> Array:
        """`forward` in NumPy, where there is no encoder."""
        obs = obs if self.columns is None else obs[:, self.columns.numpy()]
        x = obs if self.keeps_all else obs[:, self.kept.numpy()]
        if self.goal_offset:
            x = np.concatenate([x, obs[:, self.desired] - obs[:, self.achieved]], 1)
        return x if self.normaliser is None else self.normaliser.on_array(x)

    def prepare(self, obs: Tensor) -> Tensor:
        """The part of `forward` that has no weights."""
        x = self._entries(obs := self._chosen(obs))
        x = x if self.normaliser is None else self.normaliser.forward(x)
        return torch.cat([obs[..., : obs.shape[-1] - self.others], x], -1) if self.pixels else x

    def encode(self, prepared: Tensor, encoder: Encoder | None = None) -> Tensor:
        """By `encoder`, such as a target network, if one is given."""
        encoder = encoder or self.encoder
        if encoder is None:
            return prepared
        if not self.pixels:
            return encoder.forward(prepared)
        if self.frozen and prepared.shape[-1] == self.size:  # latents, from the replay buffer
            return prepared
        latent = encoder.forward(prepared[..., : self.pixels])
        return torch.cat([latent, prepared[..., self.pixels :]], -1)

    def shifted(self, prepared: Tensor, max_shift: int) -> Tensor:
        if not (max_shift and isinstance(self.encoder, ImageEncoder)):
            return prepared
        pixels = self.encoder.shifted(prepared[..., : self.pixels], max_shift, self.sub_pixel)
        return torch.cat([pixels, prepared[..., self.pixels :]], -1)

    @torch.no_grad()
    def latents(self, obs: Array) -> Array:
        """Observations with their images encoded, which `forward` takes too once frozen."""
        return self.encode(torch.from_numpy(obs).to(self.kept.device)).cpu().numpy()

    def observe_transitions(self, batch: Batch, update: int) -> None:
        if update % OBSERVE_EVERY == 1 and self.normaliser is not None:
            self.observe(torch.cat([batch["obs"], batch["next_obs"]]))

    def of_transitions(self, batch: Batch, target: Encoder | None = None) -> tuple[Tensor, Tensor]:
        """The inputs before and after replayed transitions."""
        now, after = (self.shifted(self.prepare(batch[k]), self.shift) for k in ("obs", "next_obs"))
        with torch.no_grad():
            after = self.encode(after, target)
        return self.encode(now), after

    def _chosen(self, obs: Tensor) -> Tensor:
        return obs if self.columns is None else obs.index_select(-1, self.columns)

    def _entries(self, obs: Tensor) -> Tensor:
        if self.pixels:
            obs = obs[..., obs.shape[-1] - self.others :]
        x = obs if self.keeps_all else obs.index_select(-1, self.kept)
        if self.goal_offset:
            x = torch.cat([x, obs[..., self.desired] - obs[..., self.achieved]], -1)
        return x


def inputs_of(critic: Any, actor: Any) -> Inputs:
    """A critic has inputs of its own if it reads other keys. Otherwise the two share them."""
    return getattr(critic, "inputs", actor.inputs)


def suits_variants(inputs: Inputs, optimiser: Optimiser) -> bool:
    """Convolutions gain little from compiling, and an auxiliary loss draws batches on the host."""
    return inputs.encoder is None or not (inputs.pixels or optimiser.auxiliaries)


class EncoderOwner(NamedTuple):
    """What a representation loss needs of the learner that trains the encoder."""

    inputs: Inputs
    optimiser: Optimiser
    # Features and their batch -> (action probabilities or the best action, value).
    policy_and_value: Callable[[Tensor, Batch], tuple[Tensor, Tensor]] | None = None
