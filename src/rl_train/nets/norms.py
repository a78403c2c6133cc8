"""LayerNorm and BatchNorm for an ensemble: each member has its own gain, bias and statistics."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from rl_train.core.protocols import Array

EPSILON = 1e-5
# Of batch renormalisation, as CrossQ has it.
MOMENTUM, WARM_UP_BATCHES, MAX_RATIO, MAX_SHIFT = 0.01, 100_000, 3.0, 5.0


class LayerNorm(nn.Module):
    def __init__(self, members: int, width: int) -> None:
        super().__init__()
        self.width = width
        self.weight = nn.Parameter(torch.ones(members, 1, width))
        self.bias = nn.Parameter(torch.zeros(members, 1, width))

    def forward(self, x: Tensor, member: int | None, training: bool) -> Tensor:
        """Of `[members, batch, width]`, or of one member's `[batch, width]`."""
        own = slice(None) if member is None else member
        return torch.addcmul(self.bias[own], self.standardise(x, own, training), self.weight[own])

    def standardise(self, x: Tensor, own: slice | int, training: bool) -> Tensor:
        return functional.layer_norm(x, [self.width])

    def on_array(self, x: Array) -> Array:
        """The first member's LayerNorm, in NumPy."""
        centred = x - x.sum(1, keepdims=True) / self.width
        std = ((centred * centred).sum(1, keepdims=True) / self.width + EPSILON) ** 0.5
        return centred / std * self.weight.detach().numpy()[0] + self.bias.detach().numpy()[0]


class BatchNorm(LayerNorm):
    running_mean: Tensor
    running_var: Tensor

    def __init__(self, members: int, width: int) -> None:
        super().__init__(members, width)
        self.register_buffer("running_mean", torch.zeros(members, width))
        self.register_buffer("running_var", torch.ones(members, width))

    def standardise(self, x: Tensor, own: slice | int, training: bool) -> Tensor:
        if not training:  # spelt out, since ONNX's operator needs a size that tracing loses
            mean, variance = self.running_mean[own, None], self.running_var[own, None]
            return (x - mean) * (variance + EPSILON).rsqrt()
        # Members side by side are one wide layer.
        rows = x.transpose(0, 1).flatten(1) if x.dim() == 3 else x
        mean, variance = self.running_mean[own].view(-1), self.running_var[own].view(-1)
        out = functional.batch_norm(rows, mean, variance, training=len(rows) > 1, eps=EPSILON)
        return out.view(-1, x.shape[0], self.width).transpose(0, 1) if x.dim() == 3 else out


class BatchRenorm(BatchNorm):
    """After a warm-up, corrects the batch's statistics towards the running ones (Ioffe 2017)."""

    batches: Tensor

    def __init__(self, members: int, width: int) -> None:
        super().__init__(members, width)
        self.register_buffer("batches", torch.zeros(()))

    def standardise(self, x: Tensor, own: slice | int, training: bool) -> Tensor:
        if not training or x.shape[-2] == 1:
            return super().standardise(x, own, False)
        mean = x.mean(-2, keepdim=True)
        variance = (centred := x - mean).square().mean(-2, keepdim=True)
        std = (variance + EPSILON).sqrt()
        with torch.no_grad():
            usual_mean, usual_variance = self.running_mean[own, None], self.running_var[own, None]
            usual_std, is_warm = (usual_variance + EPSILON).sqrt(), self.batches >= WARM_UP_BATCHES
            ratio = (std / usual_std).clamp(1 / MAX_RATIO, MAX_RATIO).where(is_warm, 1.0)
            shift = ((mean - usual_mean) / usual_std).clamp(-MAX_SHIFT, MAX_SHIFT) * is_warm
            usual_mean.lerp_(mean, MOMENTUM)
            usual_variance.lerp_(variance, MOMENTUM)
            self.batches.add_(1)
        return torch.addcmul(shift, centred, ratio / std)


NORMS = {"layer": LayerNorm, "batch": BatchNorm, "batch_renorm": BatchRenorm}
