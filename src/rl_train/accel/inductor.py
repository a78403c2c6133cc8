"""From a traced graph to a shared library, by Inductor's ahead-of-time compiler.

`code_cache` runs this as a program, with a folder that holds the graph, and a number of threads.
"""

import pickle
import sys
import traceback
from pathlib import Path
from typing import Any

import torch
import torch._inductor.test_operators  # defines the `realize` of `FUSABLE`
from torch import Tensor, nn
from torch._inductor import ir, lowering, mkldnn_ir

from rl_train.accel.code_cache import FAILED
from rl_train.accel.fusable import FUSABLE
from rl_train.accel.tracing import Graph
from rl_train.core.errors import describe


def build(graph: Graph, folder: Path) -> None:
    class Update(nn.Module):
        def forward(self, *inputs: Tensor) -> list[Tensor]:
            return graph.run(inputs, FUSABLE)

    examples = tuple(
        torch.empty_strided(shape, strides, dtype=dtype).zero_()
        for _, dtype, shape, strides in graph.inputs
    )
    options = {
        "aot_inductor.output_path": str(folder / "update.so"),
        "compile_threads": 1,  # no pool of processes
        "cpp.threads": torch.get_num_threads(),
    }
    lowering.lowerings.update(_own_lowerings())
    with torch.no_grad():
        module = torch.export.export(Update(), examples, strict=False).module(check_guards=False)
        torch._inductor.aot_compile(module, examples, options=options)


def _own_lowerings() -> dict[Any, Any]:
    """Inductor's own for oneDNN's product insists on constant weights."""
    if not torch.backends.mkldnn.is_available():
        return {}

    def product(*arguments: Any) -> Any:
        return ir.TensorBox.create(mkldnn_ir.LinearUnary.create(*arguments))

    return {torch.ops.mkldnn._linear_pointwise.default: product}


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    torch.set_num_threads(int(sys.argv[2]))
    try:
        build(pickle.loads((folder / "graph").read_bytes()), folder)
    except Exception as error:
        traceback.print_exc()
        sys.exit(FAILED + describe(error))
