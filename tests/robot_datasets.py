"""Writing episodes in the layouts of LeRobot, robomimic and D4RL.

An episode is a dict of `observations` (by name, with a last row), `actions` and `rewards`.
"""

import io
import json
from pathlib import Path

import h5py
import numpy as np
import pyarrow as pa
from imageio_ffmpeg import write_frames
from PIL import Image
from pyarrow import parquet

FPS = 30
TEMPLATES = {
    "v2.1": (
        "data/chunk-{episode_chunk:03d}/episode_{episode_index:06d}.parquet",
        "videos/chunk-{episode_chunk:03d}/{video_key}/episode_{episode_index:06d}.mp4",
    ),
    "v3.0": (
        "data/chunk-{chunk_index:03d}/file-{file_index:03d}.parquet",
        "videos/{video_key}/chunk-{chunk_index:03d}/file-{file_index:03d}.mp4",
    ),
}


def random_episodes(lengths=(5, 3, 6, 4), **shapes):
    rng = np.random.default_rng(0)

    def rows(count, shape):
        if len(shape) == 3:
            return rng.integers(256, size=(count, *shape), dtype=np.uint8)
        return rng.uniform(-1, 1, (count, *shape)).astype(np.float32)

    return [
        {
            "observations": {name: rows(steps + 1, shape) for name, shape in shapes.items()},
            "actions": rows(steps, (1,)),
            "rewards": rows(steps, ()),
        }
        for steps in lengths
    ]


def write_lerobot(folder, episodes, version="v3.0", cameras="video", per_file=3):
    folder, (data_path, video_path) = Path(folder), TEMPLATES[version]
    per_file = per_file if version == "v3.0" else 1
    features, records = {}, []
    for first in range(0, len(episodes), per_file):
        group = [_lerobot_columns(e, first + n) for n, e in enumerate(episodes[first:][:per_file])]
        place = {"chunk_index": 0, "file_index": first // per_file}
        place |= {"episode_chunk": first // 2, "episode_index": first}
        columns, videos = {}, []
        for name in group[0]:
            values = np.concatenate([one[name] for one in group])
            kind = cameras if values.ndim == 4 else str(values.dtype)
            features[name] = {"dtype": kind, "shape": list(values.shape[1:]) or [1], "names": None}
            if kind == "video":
                _write_video(_made(folder / video_path.format(video_key=name, **place)), values)
                videos.append(name)
            else:
                columns[name] = _arrow(values)
        parquet.write_table(pa.table(columns), _made(folder / data_path.format(**place)))
        start = 0
        for number, one in enumerate(group, first):
            record = {"episode_index": number, "length": len(one["action"])}
            record["tasks"] = [episodes[number].get("task", "move")]
            for prefix in ["data", *(f"videos/{name}" for name in videos)] * (version == "v3.0"):
                record |= {f"{prefix}/{key}": place[key] for key in ("chunk_index", "file_index")}
                record[f"{prefix}/from_timestamp"] = start / FPS
            records.append(record)
            start += record["length"]
    if version == "v3.0":
        path = _made(folder / "meta/episodes/chunk-000/file-000.parquet")
        parquet.write_table(pa.Table.from_pylist(records), path)
    else:
        _made(folder / "meta/episodes.jsonl").write_text("\n".join(map(json.dumps, records)))
    info = {"codebase_version": version, "fps": FPS, "chunks_size": 2, "features": features}
    info |= {"data_path": data_path, "video_path": video_path}
    (folder / "meta/info.json").write_text(json.dumps(info))
    return folder


def write_robomimic(path, episodes, masks=None):
    with h5py.File(path, "w") as file:
        for number, episode in enumerate(episodes):
            demo, steps = file.create_group(f"data/demo_{number}"), len(episode["actions"])
            demo["actions"], demo["rewards"] = episode["actions"], episode["rewards"]
            demo["dones"], demo["states"] = np.arange(steps) // (steps - 1), np.zeros((steps, 3))
            for name, values in episode["observations"].items():
                demo[f"obs/{name}"], demo[f"next_obs/{name}"] = values[:-1], values[1:]
        for name, numbers in (masks or {}).items():
            file[f"mask/{name}"] = np.array([f"demo_{number}" for number in numbers], "S")
    return Path(path)


def write_d4rl(path, episodes):
    with h5py.File(path, "w") as file:
        file.update(end_to_end(episodes))
        file["infos/qpos"] = np.zeros((len(file["actions"]), 2))
        file["metadata/algorithm"], file["metadata/policy/fc0/bias"] = "SAC", np.zeros(4)
    return Path(path)


def end_to_end(episodes):
    """The arrays of a D4RL file, which an `.npz` may have too."""
    arrays = {key: np.concatenate([e[key] for e in episodes]) for key in ("actions", "rewards")}
    for name in (names := episodes[0]["observations"]):
        key = "observations" if len(names) == 1 else f"observations/{name}"
        arrays[key] = np.concatenate([e["observations"][name][:-1] for e in episodes])
        arrays[f"next_{key}"] = np.concatenate([e["observations"][name][1:] for e in episodes])
    stops = np.cumsum([len(episode["actions"]) for episode in episodes])
    timeouts = np.isin(np.arange(stops[-1]), stops - 1)
    return {**arrays, "terminals": np.zeros_like(timeouts), "timeouts": timeouts}


def _lerobot_columns(episode, number):
    frames = np.arange(len(episode["actions"]))
    seen = {f"observation.{name}": rows[:-1] for name, rows in episode["observations"].items()}
    return {
        **seen,
        "action": episode["actions"],
        "next.reward": episode["rewards"],
        "next.done": frames == frames[-1],
        "next.success": (frames == frames[-1]) & episode.get("success", False),
        "timestamp": np.float32(frames / FPS),
        "frame_index": frames,
        "episode_index": np.full_like(frames, number),
    }


def _arrow(values):
    if values.ndim == 4:
        files = [io.BytesIO() for _ in values]
        for frame, file in zip(values, files, strict=True):
            Image.fromarray(frame).save(file, "PNG")
        return pa.array([{"bytes": file.getvalue(), "path": "frame.png"} for file in files])
    if values.size == len(values):  # LeRobot stores a vector of one number as that number
        return pa.array(values.ravel())
    return pa.FixedSizeListArray.from_arrays(values.ravel(), values.shape[1])


def _write_video(path, frames):
    size, exact = frames.shape[2:0:-1], {"codec": "libx264rgb", "pix_fmt_out": "rgb24"}
    writer = write_frames(
        path,
        size,
        fps=FPS,
        quality=None,
        macro_block_size=1,
        output_params=["-crf", "0", "-g", "4"],
        **exact,
    )
    writer.send(None)
    for frame in frames:
        writer.send(frame)
    writer.close()


def _made(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    return path
