"""The project's own tasks. Registering them imports none of their modules."""

import gymnasium

# name: (module and class within this package, time limit, keyword arguments)
TASKS: dict[str, tuple[str, int, dict[str, object]]] = {}


def register_tasks() -> None:
    for name, (target, limit, kwargs) in TASKS.items():
        entry_point = f"{__name__}.{target}"
        gymnasium.register(f"{name}-v0", entry_point, max_episode_steps=limit, kwargs=kwargs)
