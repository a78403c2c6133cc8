"""The traits that tasks and parts give and need. A refusal is worded from this table."""

from typing import NamedTuple


class Trait(NamedTuple):
    group: str  # the config group that would give it
    wording: str
    remedy: str = ""


TRAITS = {
    "continuous": Trait("env", "continuous (Box) actions"),
    "bounded": Trait(
        "env",
        "finite action bounds",
        "Give the action Box finite bounds, for example in a gymnasium.ActionWrapper.",
    ),
    "discrete": Trait("env", "one Discrete action"),
    "searchable": Trait("env", "one Discrete action, or a Box with finite bounds"),
    "goals": Trait(
        "env",
        "a goal task (a Dict observation with achieved_goal and desired_goal, and compute_reward)",
    ),
    "separate_envs": Trait("env", "separate environments", "Set env.vector=false."),
    "settable_goal": Trait(
        "env",
        "a task whose goal can be set",
        "Name the attribute that holds it in env.goal_path, or add a set_goal(goal) method.",
    ),
    "box_goals": Trait("env", "goals that are points in a Box of floats"),
    "images": Trait("env", "image observations", "env.pixels.render=true observes what it draws."),
    "vectors": Trait("env", "observations without images"),
    "cost": Trait("env", 'a cost in info["cost"]'),
    "replay": Trait("algo", "an off-policy learner"),
    "transitions": Trait("algo", "an off-policy learner that does not use behaviour probabilities"),
    "critic": Trait("algo", "an off-policy learner with a critic of its policy"),
    "control": Trait("algo", "an off-policy learner of continuous actions"),
    "learner": Trait("algo", "a learner that follows the reward"),
    "encoder": Trait("algo", "a learner whose encoder it can train"),
    "policy_and_value": Trait("algo", "a learner with a policy and a value to compare"),
    "planner": Trait("planner", "a planner that needs no policy", "Use planner=cem or mppi."),
    "mirrorable": Trait("algo", "a learner whose batches can be mirrored"),
    "uses_demos": Trait("algo", "a learner from demonstrations"),
    "mixes_demos": Trait("algo", "an off-policy learner that can replay demonstrations"),
    "offline": Trait("algo", "a learner from a dataset alone"),
    "clones": Trait("algo", "a learner whose loss on held-out episodes ranks its policies"),
    "uses_model": Trait("planner", "a learned dynamics model"),
    "curriculum": Trait("goals", "a goal curriculum"),
    "replaced_reward": Trait("reward", "a reward in place of the task's own"),
    "intrinsic_reward": Trait("bonus", "an intrinsic reward"),
    "any_bonus": Trait("bonus", "leave for any part to add an intrinsic reward"),
    "encoded": Trait("represent", "an auxiliary loss that trains an encoder"),
}
