"""Explicit state: a part lists the attributes that a checkpoint must hold."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

State = dict[str, Any]
AS_BUILT = object()  # in place of a state: the value stays as the run built it


class Stateful:
    """Saves the attributes named in `saved`, here and in base classes.

    An attribute may be plain data, an array, a tensor, a NumPy generator, or anything with
    `state_dict` and `load_state_dict`. Owners save; borrowers do not.
    """

    saved: ClassVar[Sequence[str]] = ()

    def state_dict(self) -> State:
        return {name: state_of(getattr(self, name)) for name in self._saved_names()}

    def load_state_dict(self, state: State) -> None:
        for name in self._saved_names():
            setattr(self, name, restored(getattr(self, name), state[name]))

    def _saved_names(self) -> list[str]:
        return [name for cls in type(self).__mro__ for name in vars(cls).get("saved", ())]


def state_of(value: Any) -> Any:
    if hasattr(value, "state_dict"):
        return value.state_dict()
    if isinstance(value, np.random.Generator):
        return value.bit_generator.state
    if _holds_parts(value):
        return [state_of(item) for item in value]
    return value


def restored(value: Any, state: Any) -> Any:
    """`value` with `state` loaded; in place wherever others may hold a reference to it."""
    if state is AS_BUILT:
        return value
    if hasattr(value, "load_state_dict"):
        value.load_state_dict(state)
    elif isinstance(value, np.random.Generator):
        value.bit_generator.state = state
    elif hasattr(value, "copy_"):
        value.detach().copy_(state)
    elif _holds_parts(value):
        for item, item_state in zip(value, state, strict=True):
            restored(item, item_state)
    else:
        return state
    return value


def _holds_parts(value: Any) -> bool:
    return isinstance(value, list) and len(value) > 0 and _is_part(value[0])


def _is_part(value: Any) -> bool:
    stateful = hasattr(value, "state_dict") or hasattr(value, "copy_")
    return stateful or isinstance(value, np.random.Generator)
