"""Writing the ONNX file, and checking it against the policy before it is kept."""

import copy
import json
import logging
import textwrap
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
import torch
from google.protobuf.message import DecodeError
from gymnasium import spaces
from onnx_ir.passes import common as passes

from rl_train.core.errors import InputError, RunError, describe
from rl_train.core.protocols import Columns
from rl_train.evaluation.player import Player
from rl_train.export.graph import MASK, NEXT_STATE, REWARD, STATE, Graph
from rl_train.nets.policy import RandomPolicy, SavedPolicy
from rl_train.storage.files import replacing

OPSET = 18
CHECKED_EPISODES, CHECKED_STEPS = 8, 8
TOLERANCE = 1e-3  # of half the action's range
# Rounding may tip a near tie between two choices, and with it the rest of that episode.
MAX_TIPPED = CHECKED_STEPS


def export(policy: SavedPolicy, path: Path) -> onnx.ModelProto:
    _require_a_function(policy)
    graph = Graph(policy).eval()
    example = {**_random_step(graph, 2)[1], **_initial_state(graph, 2)}
    inputs = tuple(torch.from_numpy(example[name]) for name in graph.input_names)
    model = _translated(graph, inputs)
    initial = {name: state[0].tolist() for name, state in _initial_state(graph, 1).items()}
    about = {"spaces": policy.spec.to_json(), "initial_state": initial}
    onnx.helper.set_model_props(model, {key: json.dumps(value) for key, value in about.items()})
    onnx.checker.check_model(model)
    _require_same_actions(model, graph)
    with replacing(path) as scratch:
        scratch.write_bytes(model.SerializeToString())
    return model


def _translated(graph: Graph, inputs: tuple[torch.Tensor, ...]) -> onnx.ModelProto:
    for library in ("torch.onnx", "onnxscript"):  # their doubts are settled by our own check
        logging.getLogger(library).setLevel(logging.ERROR)
    batches = ({0: torch.export.Dim.DYNAMIC},) * len(inputs)
    names: dict[str, Any] = {"input_names": graph.input_names, "output_names": graph.output_names}
    try:
        with torch.no_grad(), warnings.catch_warnings(action="ignore"):
            traced = torch.export.export(graph, inputs, dynamic_shapes=(batches,))
            program: Any = torch.onnx.export(traced, opset_version=OPSET, verbose=False, **names)
    except Exception as error:
        reason = textwrap.shorten(describe(error), 300)
        raise InputError(f"torch.export cannot trace this policy ({reason}).") from error
    passes.ClearMetadataAndDocStringPass()(program.model)  # tracebacks, with the user's paths
    for node in program.model.graph:  # an observation's key may be any word, such as "view"
        for value in node.outputs:
            value.name = value.name if value.is_graph_output() else f"/{value.name}"
    model = program.model_proto
    read = {name for node in model.graph.node for name in node.input}
    for unread in [value for value in model.graph.input if value.name not in read]:
        model.graph.input.remove(unread)
    del model.graph.value_info[:]  # in terms of the exporter's own names for the batch
    for value in (*model.graph.input, *model.graph.output):
        value.type.tensor_type.shape.dim[0].dim_param = "batch"
        del value.metadata_props[:]
    return model


def is_exported(path: Path) -> bool:
    """Whether `export` wrote this file."""
    try:
        model = onnx.load_from_string(path.read_bytes())
    except DecodeError:
        return False
    return {"spaces", "initial_state"} <= {entry.key for entry in model.metadata_props}


def _require_a_function(policy: SavedPolicy) -> None:
    cls = type(policy)
    if cls.greedy is not SavedPolicy.greedy or cls.greedy_step is not SavedPolicy.greedy_step:
        return
    if isinstance(policy, RandomPolicy):
        raise InputError("A random policy has no network to export.")
    has_prior = getattr(policy, "actor", None) is not None
    other = "its policy prior, with --prior" if has_prior else "a run that has no planner"
    raise InputError(
        f"A {policy.kind} policy plans: it searches for each action anew, which is no fixed "
        f"graph. Act with rl_train.load_policy, or export {other}."
    )


def _initial_state(graph: Graph, count: int) -> Columns:
    return {STATE + key: state for key, state in graph.initial(count).items()}


def _random_step(graph: Graph, count: int, seed: int = 0) -> tuple[list[Any], Columns]:
    """Raw observations, and the graph's inputs for them."""
    space = _tamed(graph.policy.spec.obs.space)
    space.seed(seed)
    observations = [space.sample() for _ in range(count)]
    inputs = {leaf.name: np.stack([leaf.pick(o) for o in observations]) for leaf in graph.leaves}
    if graph.masks:
        actions, rng = graph.policy.spec.action, np.random.default_rng(seed)
        inputs[MASK] = rng.random((count, actions.code_size)) < 0.5
        np.put_along_axis(inputs[MASK], actions.random(rng, count) + actions.offsets, True, 1)
    # An episode's first step has no reward before it.
    reward = np.random.default_rng(seed).normal(size=count) * (seed > 0)
    return observations, {**inputs, REWARD: reward.astype(np.float32)}


def _tamed(space: spaces.Space[Any]) -> spaces.Space[Any]:
    """Many tasks write "unbounded" as the largest float, where any network overflows."""
    if isinstance(space, spaces.Dict):
        return spaces.Dict({key: _tamed(item) for key, item in space.items()})
    if isinstance(space, spaces.Tuple):
        return spaces.Tuple(map(_tamed, space))
    if isinstance(space, spaces.Box) and space.low.dtype.kind == "f":
        low, high = (np.where(abs(end) < 1e4, end, np.sign(end)) for end in (space.low, space.high))
        return spaces.Box(np.minimum(low, high), np.maximum(low, high), dtype=low.dtype.type)
    return copy.deepcopy(space)


def _require_same_actions(model: onnx.ModelProto, graph: Graph) -> None:
    session = onnxruntime.InferenceSession(
        model.SerializeToString(), providers=["CPUExecutionProvider"]
    )
    policy, actions = graph.policy, graph.policy.spec.action
    players = [Player(policy) for _ in range(CHECKED_EPISODES)]
    state, wrong = _initial_state(graph, len(players)), 0
    for step in range(CHECKED_STEPS):
        observations, inputs = _random_step(graph, len(players), step)
        inputs |= state
        got, *after = session.run(None, {i.name: inputs[i.name] for i in session.get_inputs()})
        names = [STATE + name.removeprefix(NEXT_STATE) for name in graph.output_names[1:]]
        state = dict(zip(names, after, strict=True))
        for row, (player, action) in enumerate(zip(players, got, strict=True)):
            reward, mask = inputs[REWARD][row], inputs[MASK][row] if graph.masks else None
            wanted = np.ravel(player.act(observations[row], action_mask=mask, reward=reward))
            slack = TOLERANCE * np.maximum(actions.radius, abs(wanted)) if actions.continuous else 0
            wrong += not (abs(np.ravel(action) - wanted) <= slack).all()
    if wrong > (0 if actions.continuous else MAX_TIPPED):
        raise RunError(
            f"The ONNX graph and the policy disagree on {wrong} of "
            f"{CHECKED_EPISODES * CHECKED_STEPS} actions, so nothing was written."
        )
