"""Scans, as rows of x, y and z in metres, and which of their points are ground."""

from pathlib import Path
from typing import Any

import numpy as np

Array = Any


def load_scan(path: Path) -> Array:
    """Further columns are dropped, and so are the points at which a scanner saw nothing."""
    points = np.load(path)
    if not isinstance(points, np.ndarray) or points.ndim != 2 or points.shape[1] < 3:
        raise ValueError(f"{path} must hold one array, with rows of x, y and z")
    points = points[:, :3].astype(np.float32)
    points = points[np.isfinite(points).all(1) & points.any(1)]
    if len(points) < 3:
        raise ValueError(f"{path} has fewer than three points")
    return points


def generate_scan(beams: int = 48, seed: int = 0) -> Array:
    """What a spinning scanner sees of a sloping yard, with cars, posts and sheds."""
    random = np.random.default_rng(seed)
    turn, tilt = np.meshgrid(np.linspace(0, 2 * np.pi, 30 * beams), np.linspace(-0.5, 0.15, beams))
    rays = np.stack([np.cos(turn), np.sin(turn), np.tan(tilt)], -1).reshape(-1, 3) + 1e-9
    slope, height = np.array([0.03, -0.02, 1]), 1.8
    distance = np.where(rays @ slope < 0, -height / (rays @ slope), np.inf)
    for size in np.array([[4, 1.8, 1.5]] * 8 + [[0.3, 0.3, 4]] * 12 + [[5, 6, 3]] * 6):
        angle, away = random.uniform(0, 2 * np.pi), random.uniform(size[0] + 4, 16)
        place = away * np.array([np.cos(angle), np.sin(angle)])
        low = np.append(place - size[:2] / 2, -height - place @ slope[:2] - 0.1)
        near, far = np.sort([low / rays, (low + size) / rays], 0)
        enters, leaves = near.max(1), far.min(1)
        distance = np.where(
            (enters > 0) & (enters < leaves), np.minimum(distance, enters), distance
        )
    points = rays[distance < 18] * distance[distance < 18, None]
    return (points + random.normal(0, 0.01, points.shape)).astype(np.float32)


def find_ground(points: Array) -> Array:
    """A geometric rule: within 15 cm of the nearly level plane that has the most such points."""
    random, tolerance = np.random.default_rng(0), 0.15
    low = points[points[:, 2] <= np.median(points[:, 2])]
    best = np.zeros(len(points), bool)
    for a, b, c in random.choice(low, (200, 3)):
        normal = np.cross(b - a, c - a)
        if abs(normal[2]) > 0.95 * np.linalg.norm(normal):
            near = abs((points - a) @ normal) < tolerance * np.linalg.norm(normal)
            best = max(best, near, key=np.sum)
    return best
