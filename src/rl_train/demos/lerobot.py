"""LeRobot's folders, versions 2 and 3: rows in Parquet, and cameras in MP4 or among the rows."""

import io
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from imageio_ffmpeg import read_frames
from PIL import Image
from pyarrow import parquet

from rl_train.core.errors import InputError
from rl_train.core.protocols import Array
from rl_train.demos.entries import Entry
from rl_train.demos.source import Source, undamaged

VERSIONS = ("v2.0", "v2.1", "v3.0")
ROLES = {
    **dict.fromkeys(("actions", "action"), "actions"),
    **dict.fromkeys(("reward", "next.reward"), "rewards"),
    **dict.fromkeys(("done", "next.done"), "dones"),
    "next.truncated": "truncations",
    "next.success": "successes",
}
NOT_OBSERVED = ("action", "next.", "timestamp", "frame_index", "episode_index", "task_index")
ROWS_AT_ONCE, FRAMES_AT_ONCE = 2**13, 2**5


class LeRobot(Source):
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        with undamaged("its meta folder"):
            self.info = json.loads(self._file("meta/info.json").read_bytes())
            version, storage = self.info["codebase_version"], self.info.get("storage_format")
            if version not in VERSIONS or storage not in (None, "", "lerobot", "parquet"):
                raise InputError(
                    f"it is LeRobot {version}{f' in {storage}' if storage else ''}; expected "
                    f"{', '.join(VERSIONS)} in Parquet. LeRobot's own scripts convert it"
                )
            self.is_joined = version == "v3.0"  # a file holds many episodes
            self.episodes = sorted(self._episodes(), key=itemgetter("episode_index"))
            self.lengths = np.array([episode["length"] for episode in self.episodes], int)
            self.kinds = {name: one["dtype"] for name, one in self.info["features"].items()}
            self.columns = {
                name: Entry(tuple(map(int, one["shape"])), one["dtype"] in ("video", "image"))
                for name, one in self.info["features"].items()
                if one["dtype"].startswith(("video", "image", "float", "int", "uint", "bool"))
            }
            self.subsets = {}
            for number, episode in enumerate(self.episodes):
                for task in episode.get("tasks") or ():
                    self.subsets.setdefault(str(task), []).append(number)
        self.names = [f"episode {episode['episode_index']}" for episode in self.episodes]
        self.roles = {role: name for name, role in ROLES.items() if name in self.columns}
        others = [name for name in self.columns if name not in (*ROLES, "index")]
        others = [name for name in others if not name.startswith(NOT_OBSERVED)]
        self.observed = [name for name in others if name.startswith("observation")] or others

    def read(self, column: str, numbers: Array) -> Iterator[Iterable[Array]]:
        episodes = [self.episodes[number] for number in numbers]
        if self.kinds[column] == "video":
            yield from (self._video(column, episode) for episode in episodes)
            return
        for name, group in groupby(episodes, lambda episode: self._place("data", episode)):
            with undamaged(name), closing(self._runs(self._file(name), column)) as runs:
                by_episode = groupby(runs, itemgetter(0))
                for wanted in map(itemgetter("episode_index"), group):
                    found = next((run for index, run in by_episode if index == wanted), None)
                    if found is None:
                        raise InputError(f"{name} lacks episode {wanted}, which meta/ puts there")
                    pieces = [piece for _, piece in found]
                    is_image = self.columns[column].is_image
                    yield self._pictures(pieces, name) if is_image else np.concatenate(pieces)

    def caveat(self, numbers: Array, columns: set[str]) -> str | None:
        chosen = set(numbers.tolist())
        tasks = [task for task, its in self.subsets.items() if not chosen.isdisjoint(its)]
        if len(tasks) < 2 or "task_index" in columns:
            return None
        return (
            f"{self.folder} has {len(tasks)} tasks, and the policy is not told which is meant. "
            f"To learn one, set algo.demos.subset, as to {tasks[0]!r}."
        )

    def _episodes(self) -> Iterator[dict[str, Any]]:
        if not self.is_joined:
            lines = self._file("meta/episodes.jsonl").read_bytes().splitlines()
            yield from (json.loads(line) for line in lines if line.strip())
            return
        if not (paths := list(self.folder.glob("meta/episodes/*/[!.]*.parquet"))):
            raise InputError("meta/episodes is empty, as before a recording's finalize()")
        for path in paths:
            with parquet.ParquetFile(self._file(str(path.relative_to(self.folder)))) as file:
                kept = [name for name in file.schema_arrow.names if not name.startswith("stats/")]
                yield from file.read(kept).to_pylist()

    def _place(self, kind: str, episode: dict[str, Any], camera: str = "") -> str:
        """The file, within the folder, that has an episode's `data` or `video`."""
        index, prefix = episode["episode_index"], f"videos/{camera}" if camera else "data"
        with undamaged("its meta folder"):
            if self.is_joined:
                parts = {key: episode[f"{prefix}/{key}"] for key in ("chunk_index", "file_index")}
            else:
                parts = {"episode_chunk": index // self.info["chunks_size"], "episode_index": index}
            return str(self.info[f"{kind}_path"].format(video_key=camera, **parts))

    def _file(self, name: str) -> Path:
        # Links are followed, since Hugging Face's cache is made of them.
        path = Path(os.path.normpath(self.folder.absolute() / name))
        if not path.is_relative_to(os.path.normpath(self.folder.absolute())):
            raise InputError(f"meta/info.json names {name}, which is outside the folder")
        if not path.is_file():
            raise InputError(f"{name} is missing")
        with path.open("rb") as file:
            if file.read(23) == b"version https://git-lfs":
                raise InputError(f"{name} is only a pointer to its content. Run `git lfs pull`")
        return path

    def _runs(self, path: Path, column: str) -> Any:
        """A file's rows a few at a time, each piece with the index of its one episode."""
        is_image = self.columns[column].is_image
        size = FRAMES_AT_ONCE if is_image else ROWS_AT_ONCE
        columns = list({column, "episode_index"})
        with parquet.ParquetFile(path, buffer_size=2**20, pre_buffer=False) as file:
            for batch in file.iter_batches(size, columns=columns, use_threads=False):
                indices = _numbers(batch["episode_index"], "episode_index").ravel()
                values = batch[column] if is_image else _numbers(batch[column], column)
                starts = [0, *np.flatnonzero(np.diff(indices)) + 1]
                for start, stop in zip(starts, [*starts[1:], len(indices)], strict=True):
                    yield indices[start], values[start:stop]

    def _pictures(self, pieces: list[Any], name: str) -> Iterator[Array]:
        with undamaged(f"an image in {name}"):
            for cell in (cell for piece in pieces for cell in piece.to_pylist()):
                content = cell["bytes"] or self._file(cell["path"]).read_bytes()
                picture = Image.open(io.BytesIO(content), formats=["PNG", "JPEG"])
                yield np.asarray(picture.convert("RGB"))

    def _video(self, camera: str, episode: dict[str, Any]) -> Iterator[Array]:
        name = self._place("video", episode, camera)
        with undamaged(name):
            start = episode[f"videos/{camera}/from_timestamp"] if self.is_joined else 0
            # Just before the first frame, so that rounding cannot pass it.
            seek = ["-ss", f"{start - 0.25 / self.info['fps']:.6f}"] if start else []
            frames = read_frames(
                self._file(name),
                input_params=["-f", "mp4", *seek],  # a playlist under that name could open others
                output_params=["-frames:v", str(episode["length"])],
            )
            with closing(frames):
                width, height = next(frames)["size"]
                for frame in frames:
                    yield np.frombuffer(frame, np.uint8).reshape(height, width, 3)


def _numbers(values: Any, column: str) -> Array:
    """`[rows, size]`, of numbers or of lists of them."""
    rows = len(values)
    values = getattr(values, "storage", values)  # a matrix is an extension type
    while pa.types.is_nested(values.type) and not values.null_count:
        lengths = values.value_lengths().to_numpy()
        if (lengths != lengths[0]).any():
            raise InputError(f"`{column}` changes its length between rows; expected one length")
        values = values.flatten()
    if values.null_count:
        raise InputError(f"`{column}` has missing values; expected numbers in every row")
    return np.asarray(values.to_numpy(zero_copy_only=False).reshape(rows, -1))
