"""What actors and critics are made of: a network of vectors, or an ensemble of them."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from rl_train.core.errors import InputError, describe
from rl_train.core.protocols import Array
from rl_train.core.secrets import revealed
from rl_train.nets.registry import registered_class


class Network(nn.Module):
    """Maps `[..., in]` to `[..., out]`, or with `members` to `[members, ..., out]`.

    It is in training mode exactly when a call could train it. Acting, evaluation, targets and
    export therefore see no dropout and leave BatchNorm's statistics alone, with nothing to switch.
    """

    def __init__(self, sizes: Sequence[int], members: int | None, **options: Any) -> None:
        super().__init__()
        self.sizes, self.members = list(sizes), members
        self.layout = {"sizes": self.sizes, "members": members, **options}  # for `make_network`

    def forward(self, x: Tensor, member: int | None = None, frozen: bool = False) -> Tensor:
        """`member` picks one of an ensemble. With `frozen`, only `x` needs a gradient."""
        raise NotImplementedError

    def plain(self, x: Tensor) -> Tensor:
        """In evaluation mode and fp32."""
        raise NotImplementedError

    @property
    def runs_on_arrays(self) -> bool:
        return False

    def on_array(self, x: Array) -> Array:
        """`plain` in NumPy, if it `runs_on_arrays`."""
        raise NotImplementedError

    def is_learning(self, frozen: bool = False) -> bool:
        trainable = any(parameter.requires_grad for parameter in self.parameters())
        return trainable and torch.is_grad_enabled() and not frozen


class ModuleNetwork(Network):
    """A user's registered module, made as `cls(inputs, outputs, **kwargs)` for each member."""

    def __init__(
        self,
        sizes: Sequence[Any],
        members: int | None,
        module: str,
        kwargs: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(sizes, members, module=module, kwargs=kwargs)
        cls, (inputs, *_, outputs) = registered_class(module), sizes
        self.input_shape = (inputs,) if isinstance(inputs, int) else tuple(inputs)
        try:
            copies = [cls(inputs, outputs, **revealed(kwargs or {})) for _ in range(members or 1)]
        except Exception as error:
            raise InputError(
                f"Cannot make {cls.__name__}({inputs}, {outputs}, **{kwargs or {}}): "
                f"{describe(error)}"
            ) from error
        self.copies = nn.ModuleList(copies)

    def forward(self, x: Tensor, member: int | None = None, frozen: bool = False) -> Tensor:
        return self._call(x, member, self.is_learning(frozen))

    def plain(self, x: Tensor) -> Tensor:
        return self._call(x, None, training=False)

    def _call(self, x: Tensor, member: int | None, training: bool) -> Tensor:
        rows, batch = x.reshape(-1, *self.input_shape), x.shape[: -len(self.input_shape)]
        self.copies.train(training and len(rows) > 1)  # one row has no batch statistics
        if member is not None or self.members is None:
            return self.copies[member or 0](rows).reshape(*batch, self.sizes[-1])
        return torch.stack([copy(rows).reshape(*batch, self.sizes[-1]) for copy in self.copies])
