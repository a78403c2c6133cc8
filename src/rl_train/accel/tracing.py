"""Tracing an update: the list of tensor operations that it runs, backward pass included.

Torch's own tracers take seconds and import Dynamo. This takes milliseconds, so a run can afford to
trace again for a comparison, and to use the trace as the key of cached code.
"""

import copyreg
import pickle
from collections.abc import Hashable, Sequence
from functools import reduce
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

from rl_train.core.protocols import Batch

aten = torch.ops.aten
RESHAPES_IN_PLACE = {"squeeze_", "unsqueeze_", "t_", "transpose_"}
LEAVES_TORCH = {Tensor.tolist, Tensor.numpy, Tensor.__array__}


class Untraceable(BaseException):
    """Completes "because ...". Not an `Exception`, which the update itself might catch."""


class Ref:
    """A tensor of the graph."""

    def __init__(self, number: int) -> None:
        self.number = number

    def __repr__(self) -> str:
        return f"%{self.number}"


class Call(NamedTuple):
    op: Any
    args: Any
    kwargs: dict[str, Any]
    results: list[Ref]


class Draw(NamedTuple):
    op: Any
    args: tuple[Any, ...]
    kwargs: dict[str, Any]

    def __call__(self) -> Tensor:
        return self.op(*self.args, **self.kwargs)

    def __repr__(self) -> str:
        return repr((self.op, tree_map_only(Tensor, Tensor.size, self.args), self.kwargs))


class Graph(NamedTuple):
    inputs: list[tuple[Ref, torch.dtype, tuple[int, ...], tuple[int, ...]]]  # shape, strides
    calls: list[Call]
    outputs: list[Ref]

    def run(self, inputs: Sequence[Tensor], replace: dict[Any, Any] | None = None) -> list[Tensor]:
        """Runs the calls one by one, with the functions in `replace` for their operators."""
        values = {ref: tensor for (ref, *_), tensor in zip(self.inputs, inputs, strict=True)}
        for op, *given, results in self.calls:
            args, kwargs = tree_map_only(Ref, values.__getitem__, given)
            returned = (replace or {}).get(op, op)(*args, **kwargs)
            values.update(zip(results, _tensors(returned), strict=True))
        return [values[ref].clone() for ref in self.outputs]

    def save(self, path: Path) -> None:
        """As a pickle, for the compiler's process."""
        with path.open("wb") as file:
            pickler = pickle.Pickler(file)
            pickler.dispatch_table = {
                **copyreg.dispatch_table,
                torch._ops.OpOverload: lambda op: (_operator, (str(op),)),
            }
            pickler.dump(self)


def _operator(name: str) -> Any:
    return reduce(getattr, name.split("."), torch.ops)


class WithinTorch(TorchFunctionMode):
    """Refuses the ways to read a tensor that are no operation, and that `Tracer` cannot see."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func in LEAVES_TORCH:
            raise Untraceable(f"it calls a tensor's {func.__name__}()")
        return func(*args, **(kwargs or {}))


class Tracer(TorchDispatchMode):
    """Runs operations for real and lists them. `undo` then takes back their writes.

    A graph's inputs are the `columns` that were read, the `state` (weights, moments and any other
    tensor that already existed), and the `draws` of noise. Noise is drawn outside the graph, so a
    compiled update sees the same random numbers as an eager one.
    """

    def __init__(self, given: Batch) -> None:
        super().__init__()
        self.columns: dict[str, Ref] = {}
        self.state: list[tuple[Ref, Tensor]] = []
        self.draws: list[tuple[Ref, Draw]] = []
        self.weights: dict[int, Tensor] = {}  # the parameters among `state`
        self.calls: list[Call] = []
        self._given = {_memory(column): (name, column) for name, column in given.items()}
        self._tensors: list[Tensor] = []  # kept alive, so that no address is used twice
        self._layouts: list[tuple[torch.dtype, tuple[int, ...], tuple[int, ...]]] = []
        self._refs: dict[Hashable, Ref] = {}
        self._owners: dict[int, Ref] = {}  # the first tensor in each block of memory
        self._before: list[tuple[Tensor, Tensor]] = []

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # or torch imports Dynamo, only to switch it off

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if op.namespace == "profiler":
            return op(*args, **kwargs)
        _require_static(op, args)
        if torch.Tag.nondeterministic_seeded in op.tags:
            return self._draw(op, args, kwargs)
        arg_refs, kwarg_refs = tree_map_only(Tensor, self.ref, (args, kwargs))
        result = op(*args, **kwargs)
        name = op.overloadpacket.__name__
        if name in RESHAPES_IN_PLACE:
            op = getattr(getattr(aten, name[:-1]), op._overloadname)
        elif name == "lift_fresh":  # `torch.tensor(...)`: each run starts from the same values
            op = aten.clone.default
        if name != "detach":
            results = [self._add(tensor) for tensor in _tensors(result)]
            self.calls.append(Call(op, arg_refs, kwarg_refs, results))
        return result

    def graph(self, outputs: Sequence[Tensor]) -> Graph:
        refs = [self.ref(tensor) for tensor in outputs]
        inputs = [*self.columns.values(), *(ref for ref, _ in (*self.state, *self.draws))]
        return Graph([(ref, *self._layouts[ref.number]) for ref in inputs], self.calls, refs)

    def undo(self) -> None:
        for tensor, before in self._before:
            tensor.copy_(before)

    def ref(self, tensor: Tensor) -> Ref:
        if isinstance(tensor, torch.nn.Parameter):
            self.weights[id(tensor)] = tensor
        if _memory(tensor) not in self._owners:
            self._add_input(tensor)
        if _view(tensor) not in self._refs:  # a view that was made before the update
            owner = self._owners[_memory(tensor)]
            if self._layouts[owner.number][0] != tensor.dtype:
                raise Untraceable("it reads one tensor as two types")
            place = owner, list(tensor.shape), list(tensor.stride()), tensor.storage_offset()
            self.calls.append(Call(aten.as_strided.default, place, {}, [self._add(tensor)]))
        return self._refs[_view(tensor)]

    def _add(self, tensor: Tensor) -> Ref:
        ref = self._refs[_view(tensor)] = Ref(len(self._tensors))
        self._owners.setdefault(_memory(tensor), ref)
        self._tensors.append(tensor)
        self._layouts.append((tensor.dtype, tuple(tensor.shape), tensor.stride()))
        return ref

    def _add_input(self, tensor: Tensor) -> None:
        if _memory(tensor) in self._given:
            name, column = self._given[_memory(tensor)]
            self.columns[name] = self._add(column)
            return
        # All of its memory is one input, so that writes through one view reach the others.
        whole = tensor.new_empty(0).set_(tensor.untyped_storage())
        if tensor.is_contiguous() and tensor.numel() == whole.numel():
            whole = whole.as_strided(tensor.shape, tensor.stride())
        self.state.append((self._add(whole), whole))
        self._before.append((whole, whole.clone()))

    def _draw(self, op: Any, args: Any, kwargs: dict[str, Any]) -> Tensor:
        name = op.overloadpacket.__name__
        fills, rest = name.endswith("_"), args
        template = []
        if fills or name.endswith("_like"):  # only the first argument's shape matters
            template, rest = [torch.empty_like(args[0])], args[1:]
        if any(isinstance(x, Tensor | torch.Generator) for x in tree_leaves((rest, kwargs))):
            raise Untraceable(f"{name} draws from a distribution or a generator of its own")
        draw = Draw(op, (*template, *rest), kwargs)
        noise = draw()
        self.draws.append((self._add(noise), draw))
        if fills:
            return self.__torch_dispatch__(aten.copy_.default, (), (args[0], noise))
        return noise


def _require_static(op: Any, args: Any) -> None:
    name = op.overloadpacket.__name__
    if torch.Tag.data_dependent_output in op.tags:
        raise Untraceable("it turns a tensor or the clock into a Python number")
    varies = torch.Tag.dynamic_output_shape in op.tags
    if name == "index":
        varies = any(index.dtype == torch.bool for index in _tensors(args[1]))
    if varies:
        raise Untraceable(f"the size of the result of {name} depends on the data")
    if op.namespace != "aten" or (
        torch.Tag.inplace_view in op.tags and name not in RESHAPES_IN_PLACE
    ):
        raise Untraceable(f"it calls {op}")


def _tensors(tree: Any) -> list[Tensor]:
    return [leaf for leaf in tree_leaves(tree) if isinstance(leaf, Tensor)]


def _memory(tensor: Tensor) -> int:
    return tensor.untyped_storage()._cdata


def _view(tensor: Tensor) -> Hashable:
    return _memory(tensor), tensor.storage_offset(), tensor.shape, tensor.stride(), tensor.dtype
