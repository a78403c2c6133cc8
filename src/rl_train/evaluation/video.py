"""Where videos go: a short clip for TensorBoard, or an MP4 file for each episode."""

import logging
import tempfile
from collections.abc import Generator, Iterable
from pathlib import Path

import numpy as np

from rl_train.core.errors import RunError, describe
from rl_train.core.protocols import Array, Episode, Report
from rl_train.core.rng import draw_seed, stream
from rl_train.envs.config import EnvConfig
from rl_train.evaluation.camera import MIN_WIDTH, Camera, Captions, VideoWriter
from rl_train.nets.policy import SavedPolicy
from rl_train.storage.files import not_ours

MAX_CLIP_FRAMES = 128
OUTCOME_FOLDERS = {True: "success", False: "failure", None: ""}
SIGNATURE = "Made by rl-eval"  # an MP4 file's comment: only files that have it are replaced

log = logging.getLogger(__name__)


class Clip(VideoWriter):
    """One episode in bounded memory: whenever it fills, every second frame goes."""

    max_width = MIN_WIDTH

    def __init__(self) -> None:
        self.frames: list[Array] = []
        self.stride, self.seen = 1, 0

    def wants_next(self) -> bool:
        self.seen += 1
        return (self.seen - 1) % self.stride == 0

    def add(self, frame: Array) -> None:
        if len(self.frames) == MAX_CLIP_FRAMES:
            self.frames, self.stride = self.frames[::2], 2 * self.stride
        self.frames.append(frame)


class EvaluationVideo:
    """`eval.video`. Every evaluation records the same start, so that progress can be seen."""

    def __init__(
        self,
        env: EnvConfig,
        policy: SavedPolicy,
        captions: Captions,
        seed: int,
        max_steps: int | None,
        deterministic: bool = True,
    ) -> None:
        self.deterministic = deterministic
        self.env, self.policy, self.captions, self.max_steps = env, policy, captions, max_steps
        self.seed = draw_seed(stream(seed, "video"))
        self.camera: Camera | None = None
        self.gave_up = False

    def __call__(self) -> Report:
        if self.gave_up:
            return {}
        clip = Clip()
        try:
            if self.camera is None:
                # A caption may read the entries that the policy does not.
                spec = self.policy.spec if self.captions else self.policy.own_spec
                self.camera = Camera(self.env, spec, self.max_steps, self.deterministic)
            self.camera.record(self.policy, [self.seed], clip, self.captions)
            return {"eval/video": np.stack(clip.frames)}
        except Exception as error:
            self.gave_up = True
            log.warning("Training goes on without video: %s", describe(error))
            log.debug("Recording the video failed.", exc_info=True)
            return {}

    def close(self) -> None:
        if self.camera is not None:
            self.camera.close()


class Mp4Files(VideoWriter):
    """`seed_N.mp4`, under `success/` or `failure/` if the task tells them apart."""

    max_width = 1920

    def __init__(self, folder: Path, seeds: Iterable[int]) -> None:
        self.folder = folder
        for seed in seeds:
            for path in self._places(seed):
                if path.exists() and not (
                    path.is_file() and SIGNATURE.encode() in path.read_bytes()
                ):
                    raise not_ours(path, "--video")
        # The outcome, and so the file's place, is known only at the end.
        self.scratch_folder = tempfile.TemporaryDirectory(dir=folder.resolve(), prefix=".")
        self.scratch = Path(self.scratch_folder.name, "video.mp4")
        self.encoder: Generator[None, bytes | None, None] | None = None

    def begin(self, seed: int, frames_per_second: float) -> None:
        self.seed, self.frames_per_second = seed, frames_per_second

    def add(self, frame: Array) -> None:
        if self.encoder is None:
            from imageio_ffmpeg import write_frames

            size, path = frame.shape[1::-1], str(self.scratch.resolve())
            self.encoder = write_frames(
                path,
                size,
                fps=self.frames_per_second,
                codec="libx264",
                macro_block_size=2,
                output_params=["-metadata", f"comment={SIGNATURE}"],
            )
            next(self.encoder)
        self.encoder.send(frame.tobytes())

    def end(self, episode: Episode) -> None:
        self._finish()
        if not self.scratch.exists():
            raise RunError(f"ffmpeg wrote no video in {self.folder}.")
        for path in self._places(self.seed):  # an earlier policy's video of this start
            path.unlink(missing_ok=True)
        path = self.folder / OUTCOME_FOLDERS[episode.success] / f"seed_{self.seed}.mp4"
        path.parent.mkdir(exist_ok=True)
        self.scratch.replace(path)

    def close(self) -> None:
        self._finish()
        self.scratch_folder.cleanup()

    def _places(self, seed: int) -> list[Path]:
        return [self.folder / outcome / f"seed_{seed}.mp4" for outcome in OUTCOME_FOLDERS.values()]

    def _finish(self) -> None:
        if self.encoder is not None:
            self.encoder.close()
            self.encoder = None
