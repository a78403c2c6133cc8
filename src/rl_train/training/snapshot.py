"""The state of a whole run: every stateful part, under its stable name."""

from typing import Any

import torch

from rl_train.core.state import State, Stateful, restored


class Snapshot:
    def __init__(self, parts: dict[str, Any], device: torch.device, about: dict[str, Any]) -> None:
        self.parts, self.device = parts, device
        self.about = about  # what a resumed run must agree with

    def take(self) -> State:
        parts = {name: part.state_dict() for name, part in self.parts.items()}
        return {"about": self.about, "parts": parts, "torch_rng": self.generators()}

    def restore(self, state: State) -> None:
        for name, part in self.parts.items():
            restored(part, state["parts"][name])
        self.set_generators(state["torch_rng"])

    def generators(self) -> State:
        generators = {"cpu": torch.get_rng_state()}
        if self.device.type != "cpu":
            generators[self.device.type] = torch.get_device_module(self.device).get_rng_state()
        return generators

    def set_generators(self, generators: State) -> None:
        torch.set_rng_state(generators["cpu"])
        if self.device.type != "cpu" and self.device.type in generators:
            torch.get_device_module(self.device).set_rng_state(generators[self.device.type])


class Merged:
    """Several parts that a checkpoint holds under one name. Their keys must differ."""

    def __init__(self, *parts: Stateful) -> None:
        self.parts = parts

    def state_dict(self) -> State:
        return {key: value for part in self.parts for key, value in part.state_dict().items()}

    def load_state_dict(self, state: State) -> None:
        for part in self.parts:
            part.load_state_dict(state)
