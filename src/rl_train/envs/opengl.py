"""Finding an OpenGL that MuJoCo can draw with, display or no display."""

import os
import subprocess
import sys
from functools import cache

# In a process of its own: a backend that fails can crash, and spoils PyOpenGL for the next.
PROBE = """
import mujoco
mujoco.Renderer(mujoco.MjModel.from_xml_string("<mujoco/>"), 8, 8).close()
"""
PROBE_SECONDS = 60
REMEDY = "Install EGL or OSMesa (apt-get install libosmesa6), and leave MUJOCO_GL unset."


def choose_opengl() -> bool:
    """Sets MUJOCO_GL, which MuJoCo reads when it is imported. False if no backend works."""
    has_display = sys.platform != "linux" or os.environ.get("DISPLAY")
    usual = ["glfw", "egl", "osmesa"] if has_display else ["egl", "osmesa"]
    chosen = os.environ.get("MUJOCO_GL")
    for backend in [chosen] if chosen else usual:
        if _works(backend):
            os.environ["MUJOCO_GL"] = backend
            return True
    return False


@cache
def _works(backend: str) -> bool:
    command, env = [sys.executable, "-c", PROBE], {**os.environ, "MUJOCO_GL": backend}
    try:
        probe = subprocess.run(command, env=env, capture_output=True, timeout=PROBE_SECONDS)
    except subprocess.TimeoutExpired:
        return False
    return probe.returncode == 0
