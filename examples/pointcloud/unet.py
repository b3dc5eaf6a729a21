"""Voxels, and a sparse U-Net on them."""

from typing import Any

import numpy as np
import skerry
from skerry import nn

Tensor = Any
#: A voxel's side in metres, and how many there are along each axis. Empty ones cost nothing.
VOXEL, GRID = 0.1, 1 << 30
FEATURES, WIDTHS = 4, (16, 32, 64)


def locate(points: Tensor) -> Tensor:
    """A row for the sample's number, which is 0, and one for each axis."""
    cells = np.floor(points / VOXEL).astype(np.int64).T + GRID // 2
    return np.vstack([0 * cells[0], cells])


@skerry.jit
def voxelize(points: Tensor) -> Tensor:
    """A voxel holds a 1, and where in it its points lie. It is not told how high it is."""
    within = points / VOXEL % 1 - 0.5
    rows = np.hstack([np.ones_like(within[:, :1]), within])
    sums = skerry.from_coo(locate(points), rows, (1, GRID, GRID, GRID, FEATURES), dense_dims=1)
    return skerry.with_values(sums, sums.data / sums.data[:, :1])


@skerry.jit
def find_voxels(grid: Tensor, points: Tensor) -> Tensor:
    """For each point, the number of its voxel."""
    numbers = np.arange(grid.nnz, like=points)[:, None] + np.zeros(FEATURES, int)
    return skerry.index(skerry.with_values(grid, numbers), *locate(points))[:, 0]


def initialize(random: np.random.Generator) -> dict[str, list[Tensor]]:
    """Each layer's kernel, and the scale and the bias of its normalization."""
    shapes = {"same0": (3, FEATURES, WIDTHS[0])}
    for level, (fine, coarse) in enumerate(zip(WIDTHS, WIDTHS[1:], strict=False)):
        shapes[f"down{level}"], shapes[f"up{level}"] = (2, fine, coarse), (2, coarse, fine)
        shapes[f"same{level + 1}"], shapes[f"mix{level}"] = (3, coarse, coarse), (3, fine, fine)
    layers = {
        name: [
            random.standard_normal((side, side, side, wide, out), np.float32) / (3 * wide**0.5),
            np.ones(out, np.float32),
            np.zeros(out, np.float32),
        ]
        for name, (side, wide, out) in shapes.items()
    }
    return layers | {"head": [np.full(WIDTHS[0], 0.01, np.float32), np.zeros((), np.float32)]}


def predict(layers: dict[str, list[Tensor]], grid: Tensor) -> Tensor:
    """For each voxel, the logit that it is ground. The scan is the whole batch."""

    def apply(name: str, convolve: Any, x: Tensor, **options: Any) -> Tensor:
        kernel, scale, bias = layers[name]
        y = convolve(x, kernel, **options)
        return nn.relu(nn.batch_norm(y, scale, bias, bias, scale, training=True)[0])

    def descend(level: int, x: Tensor) -> Tensor:
        x = apply(f"same{level}", skerry.subm_conv, x)
        if level + 1 == len(WIDTHS):
            return x
        below = descend(level + 1, apply(f"down{level}", skerry.conv, x, stride=2))
        back = apply(f"up{level}", skerry.conv_transpose, below, like=x, stride=2)
        return apply(f"mix{level}", skerry.subm_conv, x + back)

    weight, bias = layers["head"]
    return descend(0, grid).data @ weight + bias


def find_loss(
    layers: dict[str, list[Tensor]], grid: Tensor, voxels: Tensor, labels: Tensor
) -> Tensor:
    return nn.binary_cross_entropy_with_logits(predict(layers, grid)[voxels], labels)
