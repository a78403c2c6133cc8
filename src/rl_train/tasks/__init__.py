"""The project's own tasks. Registering them imports none of their modules."""

import gymnasium

from rl_train.tasks.fetch_layouts import LAYOUTS

# name: (module and class within this package, time limit, keyword arguments)
TASKS: dict[str, tuple[str, int, dict[str, object]]] = {
    "Budget": ("toys:Budget", 50, {}),
    "CartPoleNoVelocity": ("toys:CartPoleNoVelocity", 500, {}),
    "Catch": ("small_worlds:Catch", 10, {}),
    "Corridor": ("small_worlds:Corridor", 50, {}),
    "PixelPoint": ("small_worlds:PixelPoint", 30, {}),
    "ContextualBandit": ("toys:ContextualBandit", 10, {}),
    "FetchPushTight": ("noisy_goals:FetchPushTight", 50, {}),
    "FetchStack": ("fetch_stack:FetchStack", 100, {}),
    "FetchSlideNoisy": ("noisy_goals:FetchSlideNoisy", 50, {}),
    "Ford": ("ford:Ford", 20, {}),
    "HalfCheetahSpeedLimit": ("speed_limit:HalfCheetahSpeedLimit", 1000, {}),
    "HalfCheetahTargetSpeed": ("goal_bodies:HalfCheetahTargetSpeed", 100, {}),
    "Quadruped": ("quadruped:Quadruped", 40, {}),
    "ThreeLinkReacher": ("goal_bodies:ThreeLinkReacher", 100, {}),
    "Plane": ("plane:Plane", 100, {}),
    "PlaneWall": ("plane:Plane", 100, {"wall": True}),
    **{
        name: ("fetch:FetchLayout", 100 if layout.start else 50, {"layout": name})
        for name, layout in LAYOUTS.items()
    },
}


def register_tasks() -> None:
    for name, (target, limit, kwargs) in TASKS.items():
        entry_point = f"{__name__}.{target}"
        gymnasium.register(f"{name}-v0", entry_point, max_episode_steps=limit, kwargs=kwargs)
