"""The curriculum's goals as a picture: from above, and for goals with a height, from the side."""

from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from rl_train.core.protocols import Array
from rl_train.goals.geometry import Geometry

PANEL = 320
BORDER = 20
OLDEST, NEWEST = np.array([255, 225, 150]), np.array([215, 40, 20])
KEY = (("starts", "royalblue"), ("task goals", "seagreen"), ("explored (dark: new)", "firebrick"))


def draw_goals(geometry: Geometry, starts: Array, targets: Array, history: list[Array]) -> Array:
    size = len(geometry.low)
    views = [(0, 1), (1, 2)] if size == 3 else [(0, min(1, size - 1))]
    ages = np.linspace(1, 0, len(history))[::-1, None]
    shades = [tuple(shade) for shade in (OLDEST + ages * (NEWEST - OLDEST)).astype(int).tolist()]
    layers = [(starts, KEY[0][1]), (targets, KEY[1][1]), *zip(history, shades, strict=True)]
    return np.concatenate([_panel(geometry, list(axes), layers) for axes in views], axis=1)


def _panel(geometry: Geometry, axes: list[int], layers: list[tuple[Array, Any]]) -> Array:
    low, high = geometry.low[axes], geometry.high[axes]
    scale = (PANEL - 2 * BORDER) / (high - low).max()

    def corners(lower: Array, upper: Array) -> list[float]:
        (left, bottom), (right, top) = (
            BORDER + (lower - low) * scale,
            BORDER + (upper - low) * scale,
        )
        return [left, PANEL - top, right, PANEL - bottom]

    image = Image.new("RGB", (PANEL, PANEL), "white")
    draw = ImageDraw.Draw(image)
    draw.rectangle(corners(low, high), outline="silver")
    for centre, half in geometry.obstacles[:, :, axes]:
        draw.rectangle(corners(centre - half, centre + half), "darkgray")
    for points, colour in layers:
        for point in points.reshape(-1, len(geometry.low))[:, axes]:
            draw.ellipse(corners(point - 2 / scale, point + 2 / scale), colour)
    for (label, colour), left in zip(KEY, (BORDER, 70, 140), strict=True):
        draw.text((left, 4), label, colour)
    draw.text((BORDER, PANEL - 15), f"goal[{axes[0]}] across, goal[{axes[1]}] up", "gray")
    return np.asarray(image)
