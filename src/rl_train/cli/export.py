"""`rl-export`."""

import argparse
import importlib.util
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rl_train.cli.exits import exit_status
from rl_train.core.errors import InputError, missing_extra
from rl_train.storage.files import not_ours


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        "rl-export", description="Write a policy as ONNX: raw observations in, actions out."
    )
    parser.add_argument("path", type=Path, metavar="RUN_DIR_OR_POLICY")
    parser.add_argument("out", type=Path, metavar="OUT.onnx")
    parser.add_argument(
        "--import",
        dest="modules",
        action="append",
        default=[],
        metavar="MODULE",
        help="a module of yours that registers the policy's networks",
    )
    parser.add_argument(
        "--prior", action="store_true", help="of a policy that plans, the actor that guides it"
    )
    args = parser.parse_args(argv)
    out = args.out.expanduser()
    return exit_status(parser.prog, lambda: _run(args.path, out, args.modules, args.prior))


def _run(path: Path, out: Path, modules: Sequence[str], prior: bool) -> None:
    if not all(map(importlib.util.find_spec, ("onnx", "onnxruntime", "onnxscript"))):
        raise missing_extra("rl-export", "export")
    if out.suffix.lower() != ".onnx" or out.is_dir():
        raise InputError(f"{out} should be the name of an .onnx file.")
    from onnx.helper import tensor_dtype_to_np_dtype

    from rl_train.evaluation.loading import import_modules, open_policy
    from rl_train.export.to_onnx import export, is_exported

    import_modules(modules)
    policy: Any = open_policy(path).policy
    if prior and (not policy.plans or (policy := getattr(policy, "actor", None)) is None):
        raise InputError(f"--prior is for a planner that an actor guides, and {path} holds none.")
    try:
        if out.exists() and not is_exported(out):
            raise not_ours(out, "name")
        out.parent.mkdir(parents=True, exist_ok=True)
        graph = export(policy, out).graph
    except OSError as error:
        raise InputError(f"Cannot write {out}: {error.strerror}.") from error
    print(f"Wrote {out}. In onnxruntime it acts as the policy does.")
    for role, values in (("input", graph.input), ("output", graph.output)):
        for value in values:
            tensor = value.type.tensor_type
            shape = ", ".join(dim.dim_param or str(dim.dim_value) for dim in tensor.shape.dim)
            print(f"  {role} {value.name}: {tensor_dtype_to_np_dtype(tensor.elem_type)} [{shape}]")


if __name__ == "__main__":
    sys.exit(main())
