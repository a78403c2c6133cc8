"""Nested state in one safetensors file: arrays as tensors, the rest as JSON. Never pickle."""

import json
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from rl_train.core.errors import InputError, RunError
from rl_train.core.protocols import Columns
from rl_train.storage.files import replacing, unreadable

HEADER_KEY = "rl_train"
POLICY_FORMAT = 1


class DamagedFile(InputError):
    """Truncated, altered, or not ours at all."""


def write_tree(
    path: Path, kind: str, version: int, tree: dict[str, Any], checksum: bool = False
) -> None:
    arrays: Columns = {}
    header = {"kind": kind, "format": version, "tree": _pack(tree, "", arrays)}
    if checksum:
        header["crc32"] = _crc32(header["tree"], arrays)
    try:
        with replacing(path) as scratch:
            save_file(arrays, scratch, {HEADER_KEY: json.dumps(header)})
    except (OSError, SafetensorError) as error:
        remedy = "allow writing there" if isinstance(error, PermissionError) else "free some space"
        raise RunError(
            f"Cannot write {path}: {error}. Earlier files are whole; {remedy} and resume."
        ) from error


def read_tree(path: Path, kind: str, newest_version: int) -> dict[str, Any]:
    try:
        # Python opens it first, because safetensors reports every failure as a missing file.
        with Path(path).open("rb"), safe_open(path, "np") as file:
            header = json.loads((file.metadata() or {})[HEADER_KEY])
            if header["kind"] != kind:
                raise InputError(f"{path} is a {header['kind']} file, not a {kind}.")
            if header["format"] > newest_version:
                raise InputError(
                    f"{path} has {kind} format {header['format']}, and this rl-train reads up to "
                    f"{newest_version}. Upgrade rl-train."
                )
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if "crc32" in header and header["crc32"] != _crc32(header["tree"], arrays):
            raise DamagedFile(f"{path} is damaged: its checksum does not match.")
        return dict(_unpack(header["tree"], arrays))
    except InputError:
        raise
    except PermissionError as error:
        raise unreadable(path) from error
    except (OSError, SafetensorError, KeyError, TypeError, ValueError, RecursionError) as error:
        raise DamagedFile(
            f"{path} is truncated, or is not an rl-train {kind} ({error})."
        ) from error


def _crc32(tree: Any, arrays: Columns) -> int:
    value = zlib.crc32(json.dumps(tree).encode())
    for name, array in sorted(arrays.items()):
        value = zlib.crc32(f"{name} {array.dtype.name} {array.shape}".encode(), value)
        value = zlib.crc32(array.reshape(-1).view(np.uint8).data, value)
    return value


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


def _unpack(value: Any, arrays: Columns) -> Any:
    match value:
        case {"__array__": name}:
            return arrays[name]
        case {"__tensor__": name}:
            return torch.from_numpy(arrays[name])
        case {"__inline__": items, "dtype": dtype}:
            return np.array(items, dtype)[()]
        case {"__objects__": name, "shape": shape}:
            items = json.loads(arrays[name].tobytes())
            return np.fromiter(_unpack(items, arrays), object, len(items)).reshape(shape)
        case dict():
            return {key: _unpack(item, arrays) for key, item in value.items()}
        case list():
            return [_unpack(item, arrays) for item in value]
    return value
