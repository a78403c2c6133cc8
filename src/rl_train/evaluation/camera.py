"""Rendering episodes as video, with the step and the reward drawn on each frame."""

import warnings
from collections.abc import Callable, Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from rl_train.core.errors import InputError
from rl_train.core.protocols import Array, Episode, Start
from rl_train.core.spec import Spec
from rl_train.envs.adapters.mujoco_scenes import draw, is_mujoco
from rl_train.envs.config import EnvConfig
from rl_train.envs.episode import FlatEnv, Outcome
from rl_train.envs.generators import OwnGenerators
from rl_train.envs.layers import closed_on_error
from rl_train.envs.opengl import REMEDY, choose_opengl
from rl_train.envs.stock import make_stock_env
from rl_train.evaluation.evaluator import Evaluator
from rl_train.nets.policy import SavedPolicy

MIN_WIDTH = 320  # pixels that the caption needs
Captions = Sequence[Callable[[Array, Array, Array], str]]


class VideoWriter:
    """Takes the frames of one episode after another."""

    max_width: int

    def begin(self, seed: int, frames_per_second: float) -> None: ...

    def wants_next(self) -> bool:
        """Asked once for each frame. Drawing is slow, so a writer may skip some."""
        return True

    def add(self, frame: Array) -> None:
        raise NotImplementedError

    def end(self, episode: Episode) -> None: ...


class Camera:
    """A watcher. Its environment is its own, so that drawing cannot reach training or scoring."""

    def __init__(
        self, settings: EnvConfig, spec: Spec, max_steps: int | None, deterministic: bool = True
    ) -> None:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*render_mode")  # said better below
            self.env = make_stock_env(settings, render_mode="rgb_array")
        with closed_on_error(self.env):
            if "rgb_array" not in self.env.metadata.get("render_modes", ()):
                raise InputError(f"{settings.id} has no rgb_array render mode.")
            if is_mujoco(self.env) and not choose_opengl():
                raise InputError(f"MuJoCo found no OpenGL to draw with. {REMEDY}")
            self.flat = FlatEnv(self.env, spec, settings)
        self.evaluator = Evaluator([self.flat], max_steps, None, deterministic)

    def record(
        self,
        policy: SavedPolicy,
        seeds: Sequence[int],
        writer: VideoWriter,
        captions: Captions = (),
    ) -> list[Episode]:
        self.writer, self.captions = writer, captions
        with OwnGenerators():  # for whatever `render` draws
            return self.evaluator.play(policy, seeds, [self])

    def close(self) -> None:
        self.env.close()

    def opened(self, start: Start, obs: Array) -> None:
        self.writer.begin(start.seed, self.env.metadata.get("render_fps") or 30)
        self.obs = obs
        self._capture(0.0, is_last=False)

    def stepped(self, action: Array, outcome: Outcome) -> None:
        lines = [caption(self.obs, action, outcome.obs) for caption in self.captions]
        self.obs = outcome.obs
        self._capture(outcome.reward, outcome.is_last, *lines)

    def closed(self, episode: Episode) -> None:
        self.writer.end(episode)

    def _capture(self, reward: float, is_last: bool, *lines: str) -> None:
        if self.writer.wants_next() or is_last:
            so_far = self.flat.episode
            text = f"step {so_far.length}   reward {reward:z.2f}   return {so_far.reward:z.1f}"
            text = "\n".join([text, *lines])
            self.writer.add(captioned(draw(self.env), text, self.writer.max_width))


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
