"""`algo=auto`: the learner that is strongest on tasks of a kind."""

from collections.abc import Mapping
from typing import Any, NamedTuple

AUTO = "auto"


class Pick(NamedTuple):
    algo: str
    reason: str

    def __str__(self) -> str:
        return f"algo=auto picked {self.algo}, for {self.reason}"


def best_learner(facts: Mapping[str, Any]) -> Pick:
    if not facts["simulator"]:
        algo, kind = ("flow_bc", "continuous") if facts["continuous_data"] else ("bc", "discrete")
        others = " (given rewards, algo=iql may improve on it)" * (facts["actions"] == "bounded")
        return Pick(algo, f"cloning a dataset of {kind} actions with no simulator{others}")
    match facts.get("actions"):
        case "bounded":
            return Pick("simba_v2", "continuous actions within bounds")
        case "discrete":
            return Pick("c51", "one discrete action")
        case "other":
            return Pick("ppo", "several discrete actions, or unbounded ones")
    return Pick("simba_v2", "a task that could not be made where its settings were read")
