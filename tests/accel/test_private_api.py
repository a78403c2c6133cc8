"""Torch may change its private names in any release, so `accel/` alone uses them."""

import ast
import re
from pathlib import Path

import pytest
import torch

import rl_train

PACKAGE = Path(rl_train.__file__).parent
MEMBERS = {*dir(torch.zeros(())), *dir(torch.nn.Module())}
PRIVATE_MEMBERS = {name for name in MEMBERS if re.match("_[^_]", name)}
PRIVATE_PATH = re.compile(r"torch(\.\w+)*\.(_[^_]|ops\b)")


def private_uses(source):
    paths, members, own = [], [], set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Attribute):
            paths.append(ast.unparse(node))
            members.append(node.attr)
            if isinstance(node.ctx, ast.Store):
                own.add(node.attr)
        elif isinstance(node, ast.FunctionDef):
            own.add(node.name)
        elif isinstance(node, ast.Import):
            paths += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            paths += [f"{node.module}.{alias.name}" for alias in node.names]
        elif isinstance(node, ast.Constant):  # as `getattr` takes it
            members.append(node.value)
    return {*filter(PRIVATE_PATH.match, paths), *(PRIVATE_MEMBERS - own).intersection(members)}


@pytest.mark.parametrize(
    "source",
    [
        "torch._foreach_norm(xs)",
        "torch.ops.aten.mm",
        "import torch.utils._pytree",
        "from torch import _C",
        "self._buffers",
        "getattr(x, '_version')",
    ],
)
def test_a_private_name_is_noticed(source):
    assert private_uses(source)


def test_only_accel_uses_private_names():
    files = [path for path in PACKAGE.rglob("*.py") if path.parent.name != "accel"]
    uses = {path: private_uses(path.read_text()) for path in files}
    assert {path: names for path, names in uses.items() if names} == {}
