#!/usr/bin/env python3
"""A sparse U-Net learns to tell the ground of a scan from the rest, and draws its prediction.

The labels come from a geometric rule, and not from people. It learns them on alternate squares of
4 m, and is scored on the others.
"""

import argparse
import json
import time
from pathlib import Path
from typing import Any

import numpy as np
import skerry
from scans import find_ground, generate_scan, load_scan
from unet import find_loss, find_voxels, initialize, predict, voxelize

Tensor = Any
RATE, MOMENTUM, SQUARE = 0.1, 0.9, 4


@skerry.jit
def take_step(layers: Any, speeds: Any, *batch: Tensor) -> tuple[Tensor, Any, Any]:
    loss, gradients = skerry.value_and_grad(find_loss)(layers, *batch)

    def add(first: Any, factor: float, second: Any) -> Any:
        return {
            name: [x + factor * y for x, y in zip(first[name], second[name], strict=True)]
            for name in first
        }

    speeds = add(gradients, MOMENTUM, speeds)
    return loss, add(layers, -RATE, speeds), speeds


def view_from_above(points: Tensor, is_ground: Tensor, columns: int, rows: int) -> Tensor:
    """0 where there is no point, 1 where most are ground, and 2 elsewhere."""
    half = np.quantile(abs(points[:, :2] - np.median(points[:, :2], 0)), 0.97) + 0.1
    edges = [[middle - half, middle + half] for middle in np.median(points[:, 1::-1], 0)]
    ground, rest = (
        np.histogram2d(points[chosen, 1], points[chosen, 0], (rows, columns), edges)[0]
        for chosen in (is_ground, ~is_ground)
    )
    return np.where(rest > ground, 2, ground > 0)[::-1]


def draw_as_svg(view: Tensor) -> str:
    paths = "".join(
        f'<path fill="{colour}" d="'
        + "".join(f"M{x} {y}h1v1h-1z" for y, x in np.argwhere(view == kind))
        + '"/>'
        for kind, colour in [(1, "#c9b458"), (2, "#2a4d7b")]
    )
    frame = f'viewBox="0 0 {view.shape[1]} {view.shape[0]}"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {frame}>{paths}</svg>\n'


def train(points: Tensor, steps: int) -> tuple[Tensor, dict[str, float]]:
    """Gives the prediction for each point, and the figures."""
    labels, is_taught = find_ground(points), (points[:, :2] // SQUARE).sum(1) % 2 == 0
    if is_taught.all() or not is_taught.any():
        raise ValueError(f"the scan is too small: it must span several squares of {SQUARE} m")
    # The grid's pattern keeps every layer's pairs, so only the first step finds them.
    grid = voxelize(points)
    voxels = find_voxels(grid, points)
    layers = initialize(np.random.default_rng(0))
    speeds, times = {name: [0 * x for x in layer] for name, layer in layers.items()}, []
    for _ in range(steps):
        start = time.perf_counter()
        _, layers, speeds = take_step(layers, speeds, grid, voxels[is_taught], labels[is_taught])
        times.append(time.perf_counter() - start)
    is_ground = skerry.jit(predict)(layers, grid)[voxels] > 0
    return is_ground, {
        "voxels": grid.nnz,
        "ground_share": labels[~is_taught].mean(),
        "test_accuracy": (is_ground == labels)[~is_taught].mean(),
        "ms_per_step": 1000 * float(np.median(times)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scan", nargs="?", type=Path, help=".npy with rows of x, y and z in metres")
    parser.add_argument("--steps", type=int, default=60)
    parser.add_argument("--svg", type=Path, metavar="FILE", help="draw the prediction there too")
    parser.add_argument("--json", action="store_true", help="print only the figures")
    options = parser.parse_args()
    if options.steps < 1:
        parser.error("--steps must be positive")
    try:
        points = load_scan(options.scan) if options.scan else generate_scan()
        is_ground, figures = train(points, options.steps)
        if options.svg:
            options.svg.write_text(draw_as_svg(view_from_above(points, is_ground, 300, 300)))
    except (EOFError, OSError, ValueError) as error:
        parser.exit(1, f"{error}\n")
    if options.json:
        print(json.dumps(figures))
        return
    for row in view_from_above(points, is_ground, 80, 32):
        print("".join(" .#"[kind] for kind in row))
    print(
        "From above, . is ground and # the rest. {voxels:,} voxels, {ms_per_step:.0f} ms a step.\n"
        "On the unseen squares, which are {ground_share:.0%} ground, it agrees with the rule on "
        "{test_accuracy:.1%} of the points.".format(**figures)
    )


if __name__ == "__main__":
    main()
