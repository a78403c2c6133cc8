"""Rendering episodes as video, with the step and the reward drawn on each frame."""

import copy
import os
import warnings
from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from rl_train.core.errors import InputError
from rl_train.core.protocols import Array, Episode, Start
from rl_train.core.spec import Spec
from rl_train.envs.config import EnvConfig
from rl_train.envs.episode import FlatEnv, Outcome
from rl_train.envs.generators import OwnGenerators
from rl_train.envs.layers import AnyEnv, closed_on_error
from rl_train.envs.opengl import REMEDY, choose_opengl
from rl_train.envs.stock import make_stock_env
from rl_train.evaluation.evaluator import Evaluator
from rl_train.nets.policy import SavedPolicy

MIN_WIDTH = 320  # pixels that the caption needs
Captions = Sequence[Callable[[Array, Array, Array], str]]


class VideoWriter(Protocol):
    """Takes the frames of one episode after another."""

    max_width: int

    def begin(self, seed: int, frames_per_second: float) -> None: ...

    def wants_next(self) -> bool:
        """Asked once for each frame. Drawing is slow, so a writer may skip some."""

    def add(self, frame: Array) -> None: ...

    def end(self, episode: Episode) -> None: ...


class Camera:
    """Has an environment of its own, so that drawing cannot reach training or scoring."""

    def __init__(
        self, settings: EnvConfig, spec: Spec, max_steps: int | None, deterministic: bool = True
    ) -> None:
        has_opengl = choose_opengl()
        os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*render_mode")  # said better below
            self.env = make_stock_env(settings, render_mode="rgb_array")
        with closed_on_error(self.env):
            if "rgb_array" not in self.env.metadata.get("render_modes", ()):
                raise InputError(f"{settings.id} has no rgb_array render mode.")
            if _simulation(self.env) is not None and not has_opengl:
                raise InputError(f"MuJoCo found no OpenGL to draw with. {REMEDY}")
            flat = FlatEnv(self.env, spec, settings)
            self.evaluator = Evaluator([flat], max_steps, deterministic=deterministic)
        self.evaluator._warned = True  # scoring has said that episodes are cut

    def record(
        self,
        policy: SavedPolicy,
        seeds: Sequence[int],
        writer: VideoWriter,
        captions: Captions = (),
    ) -> list[Episode]:
        with OwnGenerators():  # for whatever `render` draws
            return self.evaluator.play(
                policy, seeds, [_FrameCapture(self.evaluator.envs[0], writer, captions)]
            )

    def close(self) -> None:
        self.env.close()


class _FrameCapture:
    def __init__(self, flat: FlatEnv, writer: VideoWriter, captions: Captions) -> None:
        self.flat, self.writer, self.captions = flat, writer, captions

    def opened(self, start: Start, obs: Array) -> None:
        self.writer.begin(start.seed, self.flat.env.metadata.get("render_fps") or 30)
        self.obs = obs
        self._capture(0.0, is_last=False)

    def stepped(self, action: Array, outcome: Outcome) -> None:
        lines = [caption(self.obs, action, outcome.obs) for caption in self.captions]
        self.obs = outcome.obs
        self._capture(outcome.reward, outcome.terminated or outcome.truncated, *lines)

    def closed(self, episode: Episode) -> None:
        self.writer.end(episode)

    def _capture(self, reward: float, is_last: bool, *lines: str) -> None:
        if self.writer.wants_next() or is_last:
            so_far = self.flat.episode
            text = f"step {so_far.length}   reward {reward:z.2f}   return {so_far.reward:z.1f}"
            text = "\n".join([text, *lines])
            self.writer.add(captioned(_draw(self.flat.env), text, self.writer.max_width))


def captioned(pixels: Array, text: str, max_width: int) -> Array:
    """Both sides come out even, as H.264 requires."""
    picture = Image.fromarray(np.asarray(pixels, np.uint8)).convert("RGB")
    width = min(max(picture.width, MIN_WIDTH), max_width) // 2 * 2
    height = max(round(picture.height * width / picture.width / 2), 1) * 2
    enlarged = width > picture.width
    how = Image.Resampling.NEAREST if enlarged else Image.Resampling.BILINEAR
    picture = picture.resize((width, height), how)
    size = width // 25
    pen = ImageDraw.Draw(picture)
    pen.rectangle((0, 0, width, round((1.5 + 1.3 * text.count("\n")) * size)), fill="black")
    pen.text((size // 2, size // 6), text, fill="white", font=ImageFont.load_default(size))
    return np.asarray(picture)


def _draw(env: AnyEnv) -> Any:
    if (simulation := _simulation(env)) is None:
        return env.render()
    import mujoco

    # Fetch's render runs mj_forward, after which the video would diverge from the scored episode.
    model, data = simulation
    before = copy.copy(data)
    pixels = env.render()
    mujoco.mj_copyData(data, model, before)
    return pixels


def _simulation(env: AnyEnv) -> tuple[Any, Any] | None:
    model, data = (getattr(env.unwrapped, name, None) for name in ("model", "data"))
    return (model, data) if type(data).__name__ == "MjData" else None
