"""Sparse convolutions on a scan: their operands. Each library has its own way to run them."""

import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import scipy.spatial

sys.path.append(str(Path(__file__).parents[2] / "examples/pointcloud"))
from scans import find_ground, generate_scan, load_scan  # noqa: E402

RATE = 0.01
#: By a row's name, its work and its channels.
GRIDS = {
    f"{name}, {channels}": (work, channels)
    for name, work in [("new pattern", "new"), ("cached", "cached"), ("gradients", "gradients")]
    for channels in (16, 32, 64, 128)
} | {"U-Net step": ("unet", 4)}


@dataclass
class Problem:
    work: str
    #: A row for each voxel, in order: the sample's number, and then x, y and z.
    cells: np.ndarray
    values: np.ndarray
    weight: np.ndarray
    seed: np.ndarray
    labels: np.ndarray

    @property
    def extents(self):
        """Of space. Each is a multiple of the U-Net's strides."""
        return [int(most) // 4 * 4 + 4 for most in self.cells[:, 1:].max(0)]

    @property
    def operations(self):
        if self.work == "unet":
            return None
        tree = scipy.spatial.KDTree(self.cells)
        pairs = int(tree.count_neighbors(tree, 1, np.inf))
        return 2 * pairs * self.values.shape[1] ** 2 * (3 if self.work == "gradients" else 1)


def make_problem(name, scale, scan=None):
    work, channels = GRIDS[name]
    points = load_scan(scan) if scan else generate_scan(max(round(48 * scale), 4))
    cells, firsts = np.unique(np.floor(points / 0.1).astype(np.int32), axis=0, return_index=True)
    cells = np.insert(cells - cells.min(0), 0, 0, axis=1)
    shapes = (len(cells), channels), (3, 3, 3, channels, channels), (len(cells), channels)
    random = np.random.default_rng(0)
    operands = (random.standard_normal(shape, np.float32) for shape in shapes)
    return Problem(work, cells, *operands, find_ground(points)[firsts].astype(np.float32))
