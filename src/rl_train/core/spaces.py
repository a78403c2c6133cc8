"""Gymnasium spaces as JSON, so that stored files describe their task without pickle."""

import math
from typing import Any

import numpy as np
from gymnasium import spaces

from rl_train.core.errors import InputError

MAX_SPACE_SIZE = 2**24


def space_to_json(space: spaces.Space[Any]) -> dict[str, Any]:
    match space:
        case spaces.Box():
            return {
                "type": "Box",
                "shape": list(space.shape),
                "dtype": str(space.dtype),
                "low": _compact(space.low),
                "high": _compact(space.high),
            }
        case spaces.Discrete():
            return {"type": "Discrete", "n": int(space.n), "start": int(space.start)}
        case spaces.MultiDiscrete():
            return {
                "type": "MultiDiscrete",
                "n": space.nvec.tolist(),
                "start": space.start.tolist(),
                "dtype": str(space.dtype),
            }
        case spaces.MultiBinary():
            return {"type": "MultiBinary", "shape": list(space.shape)}
        case spaces.Dict():
            items = [[key, space_to_json(item)] for key, item in space.items()]
            return {"type": "Dict", "items": items}
        case spaces.Tuple():
            return {"type": "Tuple", "items": [space_to_json(item) for item in space]}
    raise InputError(
        f"{type(space).__name__} spaces are not supported. Use Box, Discrete, MultiDiscrete, "
        "MultiBinary, or a Dict or Tuple of those."
    )


def space_from_json(data: dict[str, Any]) -> spaces.Space[Any]:
    if (size := _claimed_size(data)) > MAX_SPACE_SIZE:
        raise InputError(f"a space of {size:.0f} numbers is over the limit of {MAX_SPACE_SIZE}")
    match data["type"]:
        case "Box":
            dtype = np.dtype(data["dtype"])
            low, high = (np.full(data["shape"], data[end], dtype) for end in ("low", "high"))
            return spaces.Box(low, high, dtype=dtype.type)
        case "Discrete":
            return spaces.Discrete(data["n"], start=data["start"])
        case "MultiDiscrete":
            return spaces.MultiDiscrete(data["n"], data["dtype"], start=data["start"])
        case "MultiBinary":
            return spaces.MultiBinary(data["shape"])
        case "Dict":
            return spaces.Dict([(key, space_from_json(item)) for key, item in data["items"]])
        case "Tuple":
            return spaces.Tuple(space_from_json(item) for item in data["items"])
    raise InputError(f"unknown space type {data['type']!r}")


def _claimed_size(data: dict[str, Any]) -> float:
    if "items" in data:
        is_dict = data["type"] == "Dict"
        return sum(_claimed_size(item[1] if is_dict else item) for item in data["items"])
    return max(math.prod(data.get("shape", [])), float(np.sum(data.get("n", 0), dtype=float)))


def _compact(bound: np.ndarray) -> Any:
    return bound.flat[0].item() if bound.size and (bound == bound.flat[0]).all() else bound.tolist()
