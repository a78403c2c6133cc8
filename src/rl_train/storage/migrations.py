"""Work that an earlier version stored, brought to today's form as it is read."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any

from rl_train.core.secrets import is_reference
from rl_train.storage.scores import as_result, logged_evaluations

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
    "replay.settings.Auto": "replay.config.AutoRelabelConfig",
    "replay.settings.Curriculum": "replay.config.CurriculumReplayConfig",
    "replay.settings.Energy": "replay.config.EnergyConfig",
    "replay.settings.Foresight": "replay.config.ForesightConfig",
    "replay.settings.Her": "replay.config.HerConfig",
    "replay.settings.Prioritized": "replay.config.PrioritizedConfig",
    "replay.settings.Uniform": "replay.config.UniformConfig",
    "represent.settings.Predictive": "represent.config.PredictiveConfig",
    "represent.settings.Similarity": "represent.config.SimilarityConfig",
    "represent.settings.Spr": "represent.config.SprConfig",
    "represent.settings.Vae": "represent.config.VaeConfig",
    "rewards.adversarial_settings.Adversarial": "rewards.adversarial_config.AdversarialConfig",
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
RELEASED_CAP = 10_000  # as `eval.max_steps`, it stood for "not given"


def with_todays_defaults(tree: dict[str, Any]) -> dict[str, Any]:
    """Of a stored config. One without `checkpoint.minutes` is from before the change."""
    match tree:
        case {"eval": {"max_steps": cap} as evaluation, "checkpoint": {**checkpoint}}:
            if cap == RELEASED_CAP and "minutes" not in checkpoint:
                return {**tree, "eval": {**evaluation, "max_steps": None}}
    return tree


def flat_with_todays_defaults(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Of a checkpoint's settings."""
    is_old = settings.get("eval.max_steps") == RELEASED_CAP and "checkpoint.minutes" not in settings
    return {**settings, "eval.max_steps": None} if is_old else dict(settings)


def best_evaluation(stored: Any, run_dir: Path) -> Any:
    """A checkpoint held `[score, return]`. Only the log says if that score is a success rate."""
    if not isinstance(stored, list):
        return stored
    score, mean = stored
    for line in reversed(logged_evaluations(run_dir)):
        if [line.get("eval/success_rate", line["eval/return"]), line["eval/return"]] == stored:
            return as_result(line)
    return {"return_mean": mean, "success_rate": None if score == mean else score}


def with_references(settings: dict[str, Any], overrides: Sequence[str]) -> dict[str, Any]:
    """A config held what a free-form argument read from the environment, which may be a secret."""
    typed = {item.partition("=")[0].lstrip("+"): item.partition("=")[2] for item in overrides}
    return settings | {
        key: text.strip("'\"")
        for key, text in typed.items()
        if is_reference(text) and {"kwargs", "wrappers"} & set(key.split("."))
        if isinstance(held := settings.get(key), str | list) and "oc.env" not in str(held)
    }


def config(raw: dict[str, Any]) -> dict[str, Any]:
    raw = with_todays_defaults(deepcopy(raw))
    for old, new in RENAMED_KEYS.items():
        *path, leaf = old.split(".")
        node = raw
        for name in path:
            node = node.get(name) or {}
        if leaf in node:
            node[new.rpartition(".")[2]] = node.pop(leaf)
    for node in (raw, *raw.values()):
        if isinstance(node, dict) and node.get("_target_") in MOVED_CLASSES:
            node["_target_"] = MOVED_CLASSES[node["_target_"]]
    raw["env"] = {"action_masks": False, "vary_instances": True, **raw["env"]}
    return raw
