"""A run's curves: TensorBoard events and `metrics.jsonl`, always holding the same scalars."""

import io
import json
import os
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.plugins.hparams.summary_v2 import hparams_pb
from tensorboard.summary.writer.record_writer import RecordWriter

from rl_train.core.protocols import Array, Report
from rl_train.storage.files import strict_json, write_text
from rl_train.storage.folder import EVENTS, METRICS, matching


class Logs:
    """Opens the logs as they stood at a checkpoint: whatever ran ahead of it is cut off."""

    def __init__(
        self, folder: Path, lengths: Mapping[str, int], step: int, hparams: Mapping[str, Any]
    ) -> None:
        _cut_events(folder, lengths)
        _cut_metrics(folder / METRICS, step)
        self.metrics = (folder / METRICS).open("a", encoding="utf-8")
        # A new file, named to sort last, is what makes a live TensorBoard move on.
        name = f"events.out.tfevents.{int(time.time())}.{len(lengths):04d}"
        self.earlier, self.name = lengths, name
        self.events = (folder / name).open("wb")
        self._event(0, file_version="brain.Event:2")
        self._event(step + 1 if lengths else 0, session_log=SessionLog(status=SessionLog.START))
        # Runs with one id would share a row, and the table shows only how an id begins.
        trial = f"{folder.name} in {folder.parent}"
        self._event(step, summary=hparams_pb(dict(hparams), trial_id=trial))
        self.events.flush()

    def write(self, step: int, report: Report) -> dict[str, float]:
        """Returns its numbers. The rest are uint8 images `[height, width, 3]`, or videos."""
        scalars = {tag: float(value) for tag, value in report.items() if np.ndim(value) == 0}
        values = [Summary.Value(tag=tag, simple_value=value) for tag, value in scalars.items()]
        for tag in report.keys() - scalars.keys():
            values.append(Summary.Value(tag=tag, image=_image(report[tag])))
        self._event(step, summary=Summary(value=values))
        self.metrics.write(strict_json({"step": step, **scalars}) + "\n")
        self.events.flush()
        self.metrics.flush()
        return scalars

    def lengths(self) -> dict[str, int]:
        return {**self.earlier, METRICS: self.metrics.tell(), self.name: self.events.tell()}

    def close(self) -> None:
        with suppress(OSError):  # a full disk has been reported already
            self.events.close()
            self.metrics.close()

    def _event(self, step: int, **content: Any) -> None:
        event = Event(wall_time=time.time(), step=step, **content)
        RecordWriter(self.events).write(event.SerializeToString())


def _cut_events(folder: Path, lengths: Mapping[str, int]) -> None:
    for path in matching(folder, EVENTS):
        if path.name in lengths:
            os.truncate(path, min(lengths[path.name], path.stat().st_size))
        elif int(path.suffix[1:]) >= len(lengths):  # opened by a resume since that checkpoint
            path.unlink()


def _cut_metrics(path: Path, step: int) -> None:
    """By what the lines say, not by length: an editor or a copy may have changed the bytes."""
    content = path.read_bytes() if path.exists() else b""
    lines = []
    for line in content.splitlines():
        with suppress(AttributeError, TypeError, ValueError):
            if (values := json.loads(line)).get("step", 0) <= step:
                lines.append(strict_json(values) + "\n")
    kept = "".join(lines)
    if not content.startswith(kept.encode()):
        write_text(path, kept)
    elif content:
        os.truncate(path, len(kept))  # in place, for whoever follows the file


def _image(pixels: Array) -> Summary.Image:
    encoded = io.BytesIO()
    if pixels.ndim == 4:  # TensorBoard plays a GIF inside an image summary
        first, *rest = (Image.fromarray(frame) for frame in pixels)
        first.save(encoded, "GIF", save_all=True, append_images=rest, duration=40, loop=0)
    else:
        Image.fromarray(pixels).save(encoded, "PNG")
    height, width, _ = pixels.shape[-3:]
    return Summary.Image(
        height=height, width=width, colorspace=3, encoded_image_string=encoded.getvalue()
    )
