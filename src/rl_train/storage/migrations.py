"""Work that version 0.1.0 stored, brought to today's form as it is read. Imports no torch.

No other module knows these forms. Its settings are told by their lack of the group `objects`, and
its spaces by their lack of `layout`.
"""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from gymnasium.spaces import Dict

from rl_train.core.images import PinnedPixels, Pixels, images_in
from rl_train.core.secrets import is_reference
from rl_train.core.spec import GOAL_KEYS, Spec
from rl_train.core.state import AS_BUILT, State
from rl_train.storage.scores import as_result, logged_evaluations

Tree = dict[str, Any]

_MOVES = {
    "algos.cloning_settings.BC": "algos.bc.config.BCConfig",
    "algos.cloning_settings.BCO": "algos.bco.config.BCOConfig",
    "algos.continuous_settings.SAC": "algos.sac.config.SACConfig",
    "algos.continuous_settings.TD3": "algos.td3.config.TD3Config",
    "algos.density_settings.UVD": "algos.uvd.config.UVDConfig",
    "algos.density_settings.VDI": "algos.vdi.config.VDIConfig",
    "algos.on_policy_settings.A2C": "algos.a2c.config.A2CConfig",
    "algos.on_policy_settings.CPPO": "algos.cppo.config.CPPOConfig",
    "algos.on_policy_settings.PPO": "algos.ppo.config.PPOConfig",
    "algos.on_policy_settings.TRPO": "algos.trpo.config.TRPOConfig",
    "algos.on_policy_settings.VMPO": "algos.vmpo.config.VMPOConfig",
    "algos.on_policy_settings.VTrace": "algos.vtrace.config.VTraceConfig",
    "algos.planning_settings.MuZero": "algos.muzero.config.MuZeroConfig",
    "algos.planning_settings.Pets": "algos.pets.config.PetsConfig",
    "algos.random_settings.Random": "algos.random.config.RandomConfig",
    "algos.value_settings.C51": "algos.c51.config.C51Config",
    "algos.value_settings.DQN": "algos.dqn.config.DQNConfig",
    "algos.value_settings.Sarsa": "algos.sarsa.config.SarsaConfig",
    "envs.settings.Env": "envs.config.EnvConfig",
    "goals.settings.GoalGan": "goals.config.GoalGanConfig",
    "goals.settings.Hgg": "goals.config.HggConfig",
    "models.settings.Cem": "models.config.CemConfig",
    "models.settings.Model": "models.config.ModelConfig",
    "models.settings.ModelRollouts": "models.config.RolloutsConfig",
    "models.settings.Mppi": "models.config.MppiConfig",
    "models.settings.Shooting": "models.config.ShootingConfig",
    "replay.config.UniformConfig": "replay.config.ReplayConfig",
    "replay.settings.Auto": "replay.config.AutoRelabelConfig",
    "replay.settings.Curriculum": "replay.config.CurriculumReplayConfig",
    "replay.settings.Energy": "replay.config.EnergyConfig",
    "replay.settings.Foresight": "replay.config.ForesightConfig",
    "replay.settings.Her": "replay.config.HerConfig",
    "replay.settings.Prioritized": "replay.config.PrioritizedConfig",
    "replay.settings.Uniform": "replay.config.ReplayConfig",
    "represent.settings.Predictive": "represent.config.PredictiveConfig",
    "represent.settings.Similarity": "represent.config.SimilarityConfig",
    "represent.settings.Spr": "represent.config.SprConfig",
    "represent.settings.Vae": "represent.config.VaeConfig",
    "rewards.adversarial_settings.Adversarial": "rewards.adversarial_config.AdversarialConfig",
    "rewards.bonus_config.MovementConfig": "rewards.bonus_config.AutoBonusConfig",
    "rewards.bonus_settings.Disagreement": "rewards.bonus_config.DisagreementConfig",
    "rewards.bonus_settings.Icm": "rewards.bonus_config.IcmConfig",
    "rewards.bonus_settings.Rnd": "rewards.bonus_config.RndConfig",
    "runtime.settings.DeviceSettings": "config.run_config.DeviceConfig",
    "runtime.settings.RaySettings": "config.run_config.RaySamplerConfig",
    "runtime.settings.RunSettings": "config.run_config.RunConfig",
    "runtime.settings.SamplerSettings": "config.run_config.SamplerConfig",
    "runtime.settings.WorkerSettings": "config.run_config.WorkerConfig",
    "sweeps.settings.LauncherSettings": "sweeps.config.LauncherConfig",
    "sweeps.settings.OptunaSettings": "sweeps.config.OptunaConfig",
    "sweeps.settings.RayLauncherSettings": "sweeps.config.RayLauncherConfig",
    "sweeps.settings.SearchSettings": "sweeps.config.SearchConfig",
    "sweeps.settings.SlurmLauncherSettings": "sweeps.config.SlurmLauncherConfig",
}
# The import paths of config classes, old to new.
MOVED_CLASSES = {f"rl_train.{old}": f"rl_train.{new}" for old, new in _MOVES.items()}

RENAMED_KEYS = {
    "algo.actor_every": "algo.policy_delay",
    "algo.burn_in": "algo.critic_warmup",
    "algo.demos.most_episodes": "algo.demos.max_episodes",
    "model.most_rows": "model.max_transitions",
    "model.most_steps": "model.max_steps",
    "reward.demos.most_episodes": "reward.demos.max_episodes",
}

# How a run behaved before a setting existed, so that its default is free to change. Each row ends
# with keys that only the classes with that setting stored: a user's class may not be imported here.
_ACTOR_CRITICS = ("algo.clip_to_task", "algo.std_from_state")
_ACTORS = (*_ACTOR_CRITICS, "algo.actor.residual", "algo.held_out", "algo.plan.prior_candidates")
_CRITICS = (*_ACTOR_CRITICS, "algo.critic.residual", "algo.dueling", "algo.reanalyse")
FORMER_VALUES: list[tuple[str, Any, Sequence[str]]] = [
    ("algo.absorbing_failures", False, ["algo.target_every"]),
    ("algo.actor.keys", "all", _ACTORS),
    ("algo.critic.keys", "all", _CRITICS),
    ("algo.explore.sigma", 0.0, ["algo.plan.prior_candidates"]),
    ("algo.inputs.robust", False, ["algo.inputs.clip"]),
    ("algo.n_step_end", None, ["algo.target_every"]),
    ("algo.penalties_end", None, ["algo.clip_to_task"]),
    ("algo.plan.explores", True, ["algo.plan.prior_candidates"]),
    ("algo.reward_clip", 10.0, ["algo.previous_reward"]),
    ("algo.task_units", False, ["algo.clip_to_task"]),
    ("env.action_masks", False, ["env.id"]),
    ("env.goal_objects", 1, ["env.id"]),
    ("env.press_fire", False, ["env.id"]),
    ("env.vary_instances", True, ["env.id"]),
    ("goals.paced", False, ["goals.obstacles"]),
    ("goals.patience", None, ["goals.obstacles"]),
    ("model.ending_hidden", None, ["model.members"]),
    ("planner.min_spread_share", 1.0, ["planner.iterations"]),
]


def config(stored: Tree) -> Tree:
    """Of .hydra/config.yaml."""
    if "objects" in stored:
        return stored
    tree: Tree = {}
    for key, value in _settings(dict(_dotted(stored))).items():
        *parents, name = key.split(".")
        node = tree
        for parent in parents:
            node = node.setdefault(parent, {})
        node[name] = MOVED_CLASSES.get(str(value), value) if name == "_target_" else value
    tree["objects"]["_target_"] = "rl_train.objects.config.ObjectsConfig"
    return tree


def _dotted(tree: Tree, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """A mapping whose keys would not survive being joined by dots stays whole."""
    for key, value in tree.items():
        if isinstance(value, dict) and value and all(str(one).isidentifier() for one in value):
            yield from _dotted(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _settings(stored: Mapping[str, Any]) -> Tree:
    """By dotted name."""
    flat = dict(stored)
    for old, new in RENAMED_KEYS.items():
        target = str(flat.get(f"{old.partition('.')[0]}._target_", "rl_train."))
        if old in flat and target.startswith("rl_train."):  # a user's class keeps its own names
            flat[new] = flat.pop(old)
    for key, value, signs in FORMER_VALUES:
        if any(sign in flat for sign in signs):
            flat.setdefault(key, value)
    if flat.get("eval.max_steps") == 10_000:  # it stood for "not given"
        flat["eval.max_steps"] = None

    objects = {
        "name": "auto",
        "bonus": 0.0,
        "replay_share": flat.get("replay.moved_share") or flat.get("replay.movement_share", 0.0),
        "filters": flat.pop("relabel.object_filters", False),
        "lasso": flat.pop("algo.input_lasso", 0.0),
        "lasso_steps": flat.pop("algo.lasso_steps", None),
    }
    if "bonus.max_fade_steps" in flat:  # the bonus for movement
        flat["bonus.name"], objects["bonus"] = "auto", flat.pop("bonus.weight")
        objects |= {key: flat.pop(f"bonus.{key}") for key in ("fade_fraction", "max_fade_steps")}
    for name in ("movement_share", "moved_share", "moved_distance", "favour_lifts"):
        flat.pop(f"replay.{name}", None)
    flat.pop("algo.lasso_needs_object", None)
    return flat | {f"objects.{name}": value for name, value in objects.items()}


def checkpoint(state: State, run_dir: Path) -> State:
    about, parts = state["about"], state["parts"]
    if "objects.name" in about["settings"]:
        return state
    about["settings"], about["spaces"] = _settings(about["settings"]), spaces(about["spaces"])
    about["compiled"] = {
        trainer: [*variants, "eager"] if ["eager"] in variants.values() else list(variants)
        for trainer, variants in about.get("compiled", {}).items()
    }
    unsaved = {
        "clock": {"min_rounds": 1},
        "sampler": {"starts": [], "pieces": [], "order": None},
        "recorder": {"evaluation_pending": False, "lowest_return": None},
        "movement": {"ends": AS_BUILT, "fade_steps": AS_BUILT},
        "goals": {"pace": AS_BUILT},
    }
    for name in unsaved.keys() & parts.keys():
        parts[name] = unsaved[name] | parts[name]
    parts.setdefault("movement", AS_BUILT)
    if isinstance(pace := parts.get("goals", {}).get("pace"), dict):
        pace.setdefault("episodes", 0)
    for sign, name, value in (
        ("algo.v_min", "atoms", AS_BUILT),
        ("algo.rho_clip", "actor_optimiser", AS_BUILT),
        ("algo.held_out", "holds_out", True),
    ):
        if sign in about["settings"]:
            parts["jobs/algo"]["learner"].setdefault(name, value)
    for part in parts.values():
        if isinstance(part, dict) and "checksum" in part:  # of demonstrations
            part.setdefault("reading", 1)
    if "goals" in parts:
        for ahead in parts["sampler"].get("ready") or ():  # its goals count as the task's
            ahead["columns"].setdefault("curriculum_goal", ahead["columns"]["first"] & False)
    parts["recorder"]["best"] = best_evaluation(parts["recorder"]["best"], run_dir)
    return state


def best_evaluation(stored: Any, run_dir: Path) -> Any:
    """A checkpoint held `[score, return]`. Only the log says if that score is a success rate."""
    if not isinstance(stored, list):
        return stored
    score, mean = stored
    for line in reversed(logged_evaluations(run_dir)):
        if [line.get("eval/success_rate", line["eval/return"]), line["eval/return"]] == stored:
            return as_result(line)
    return {"return_mean": mean, "success_rate": None if score == mean else score}


def summary(stored: Tree, checkpoint_every: int) -> Tree:
    """Without a `checkpoint_step`, the steps and the status tell whether there was a checkpoint."""
    steps = stored.get("steps", 0)
    had_one = 0 < checkpoint_every < steps or stored.get("status") == "interrupted"
    return {"checkpoint_step": steps if had_one else None, **stored}


def policy(tree: Tree) -> Tree:
    if tree["kind"] == "planner" and "iterations" in tree["layout"]["settings"]:
        tree["layout"]["settings"].setdefault("min_spread_share", 1.0)
    if tree["kind"] == "latent_planner":
        tree["layout"]["plan"].setdefault("explores", True)
    if isinstance(inputs := tree["layout"].get("inputs"), dict) and "clip" in inputs:
        inputs.setdefault("robust", False)
    return {**tree, "spaces": spaces(tree["spaces"])}


def spaces(stored: Tree) -> Tree:
    """No image was nested, stacked, or grey in floats, and its channels were the shorter end."""
    if "layout" in stored:
        return stored
    today = Spec.from_json(stored)
    space, channels, images = today.obs.space, today.pixels.channels, {}
    for path, axes in images_in(space, Pixels()):
        if len(path) != isinstance(space, Dict) or (path and path[0] in GOAL_KEYS):
            continue
        box: Any = space[path[0]] if path else space  # type: ignore[index]
        if len(box.shape) == 2 and box.dtype == "uint8":
            images[path] = axes
        elif len(box.shape) == 3 and (box.dtype == "uint8" or box.dtype.kind == "f"):
            is_first = box.shape[0] < box.shape[2] if channels == "auto" else channels == "first"
            images[path] = (0, 1, 2) if is_first else (2, 0, 1)
    if images == {today.obs.paths[key]: one.axes for key, one in today.obs.images.items()}:
        return today.to_json()
    pinned = PinnedPixels(**today.pixels.model_dump(), images=list(images.items()))
    return Spec(space, today.action.space, pinned, today.masked).to_json()


def with_references(settings: dict[str, Any], overrides: Sequence[str]) -> dict[str, Any]:
    """A config held what a free-form argument read from the environment, which may be a secret."""
    typed = {item.partition("=")[0].lstrip("+"): item.partition("=")[2] for item in overrides}
    return settings | {
        key: text.strip("'\"")
        for key, text in typed.items()
        if is_reference(text) and {"kwargs", "wrappers"} & set(key.split("."))
        if isinstance(held := settings.get(key), str | list) and "oc.env" not in str(held)
    }
