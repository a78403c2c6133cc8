"""Nested state in one safetensors file: arrays as tensors, the rest as JSON. Never pickle."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from rl_train.core.errors import InputError, RunError
from rl_train.core.files import replacing
from rl_train.core.protocols import Columns

HEADER_KEY = "rl_train"
POLICY_FORMAT = 1


class DamagedFile(InputError):
    """Truncated, or not ours at all."""


def write_tree(path: Path, kind: str, version: int, tree: dict[str, Any]) -> None:
    arrays: Columns = {}
    header = {"kind": kind, "format": version, "tree": _pack(tree, "", arrays)}
    try:
        with replacing(path) as scratch:
            save_file(arrays, scratch, {HEADER_KEY: json.dumps(header)})
    except (OSError, SafetensorError) as error:
        raise RunError(
            f"Cannot write {path}: {error}. Earlier files are whole; free some space and resume."
        ) from error


def read_tree(path: Path, kind: str, newest_version: int) -> dict[str, Any]:
    try:
        with safe_open(path, "np") as file:
            header = json.loads((file.metadata() or {})[HEADER_KEY])
            if header["kind"] != kind:
                raise InputError(f"{path} is a {header['kind']} file, not a {kind}.")
            if header["format"] > newest_version:
                raise InputError(
                    f"{path} has {kind} format {header['format']}, and this rl-train reads up to "
                    f"{newest_version}. Upgrade rl-train."
                )
            return dict(_unpack(header["tree"], file))
    except InputError:
        raise
    except (OSError, SafetensorError, KeyError, TypeError, ValueError, RecursionError) as error:
        raise DamagedFile(
            f"{path} is truncated, or is not an rl-train {kind} ({error})."
        ) from error


def _pack(value: Any, name: str, arrays: Columns) -> Any:
    if isinstance(value, dict):
        return {key: _pack(item, f"{name}/{key}", arrays) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_pack(item, f"{name}/{index}", arrays) for index, item in enumerate(value)]
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, torch.Tensor):
        arrays[name] = value.detach().cpu().contiguous().numpy()
        return {"__tensor__": name}
    if isinstance(value, np.ndarray) and value.dtype == object:
        # As a tensor of bytes, because the header's size is limited.
        text = json.dumps([_inline(item) for item in value.flat])
        arrays[name] = np.frombuffer(text.encode(), np.uint8)
        return {"__objects__": name, "shape": value.shape}
    if isinstance(value, np.ndarray):
        arrays[name] = np.asarray(value, order="C")
        return {"__array__": name}
    return value


def _inline(value: Any) -> Any:
    """Arrays within objects are many and tiny, so they go into the JSON."""
    if isinstance(value, dict):
        return {key: _inline(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_inline(item) for item in value]
    if isinstance(value, np.ndarray | np.generic):
        return {"__inline__": value.tolist(), "dtype": str(value.dtype)}
    return value


def _unpack(value: Any, file: Any) -> Any:
    match value:
        case {"__array__": name}:
            return file.get_tensor(name)
        case {"__tensor__": name}:
            return torch.from_numpy(file.get_tensor(name))
        case {"__inline__": items, "dtype": dtype}:
            return np.array(items, dtype)[()]
        case {"__objects__": name, "shape": shape}:
            items = json.loads(file.get_tensor(name).tobytes())
            return np.fromiter(_unpack(items, file), object, len(items)).reshape(shape)
        case dict():
            return {key: _unpack(item, file) for key, item in value.items()}
        case list():
            return [_unpack(item, file) for item in value]
    return value
