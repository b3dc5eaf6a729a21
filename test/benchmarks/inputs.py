"""The benchmark's input tensors, by name. Each is made once and kept as a file."""

import os
import sys
import zlib
from dataclasses import dataclass
from pathlib import Path

import ml_dtypes
import numpy as np
import scipy.io
import scipy.sparse as sp

FEATURES = 64
ELEMENTS = {
    "f32": np.float32,
    "f64": np.float64,
    "bf16": ml_dtypes.bfloat16,
    "complex<f32>": np.complex64,
    "complex<f64>": np.complex128,
    "i32": np.int32,
}


@dataclass(frozen=True)
class Inputs:
    """`scale` multiplies every count of elements. A `matrix` file replaces A and P."""

    cache: str
    scale: float = 1.0
    matrix: str | None = None

    @property
    def folder(self):
        if not self.matrix:
            return Path(self.cache, f"scale-{self.scale:g}")
        file = Path(self.matrix)
        return Path(self.cache, f"{file.name}-{file.stat().st_mtime_ns:x}")

    def path(self, name):
        return self.kept(name, lambda: Maker(self, name).make())

    def kept(self, name, make):
        """The file of this name, which make() fills if there is none."""
        folder = self.folder
        for suffix in [".npy", ".npz"]:
            if (path := folder / (name + suffix)).exists():
                return path
        folder.mkdir(parents=True, exist_ok=True)
        tensor = make()
        path = folder / (name + (".npz" if sp.issparse(tensor) else ".npy"))
        partial = path.with_stem(f"partial-{os.getpid()}")
        if sp.issparse(tensor):
            sp.save_npz(partial, tensor, compressed=False)
        else:
            np.save(partial, tensor)
        return partial.replace(path)

    def __getitem__(self, name):
        return load(self.path(name))


def load(path):
    return sp.load_npz(path) if path.suffix == ".npz" else np.load(path)


def central(shape):
    """The slice row's window."""
    return tuple(slice(extent // 4, extent - extent // 4) for extent in shape)


def reshaped(shape):
    """The reshape row's result shape."""
    rows, columns = shape
    return (columns, rows) if rows % 2 else (rows // 2, columns * 2)


def with_values(pattern, values):
    """It takes any element type, which SciPy's constructors do not."""
    result = type(pattern)(pattern)
    result.data = values
    return result


def cast(tensor, element):
    if sp.issparse(tensor):
        return with_values(tensor, cast(tensor.data, element))
    return tensor.astype(ELEMENTS[element], copy=False)


class Maker:
    """One method for each input, but for those whose names give their shapes."""

    def __init__(self, inputs, name):
        self.inputs, self.name = inputs, name
        self.random = np.random.default_rng(zlib.crc32(name.encode()))

    def make(self):
        """x_4_3 is 4 × 3, and graph_rows_3 has 3 values for each row of the graph."""
        if hasattr(self, self.name):
            return getattr(self, self.name)()
        source, *words = self.name.split("_")
        if words[0] in ["rows", "columns"]:
            extent = self.inputs[source].shape[words[0] == "columns"]
            return self.normal(extent, *map(int, words[1:]))
        return self.normal(*(self.extent(n, axes=2) if n > 256 else n for n in map(int, words)))

    def extent(self, full, axes=1):
        return max(2, round(full * self.inputs.scale ** (1 / axes)))

    def normal(self, *shape):
        return self.random.standard_normal(shape, np.float32)

    def integers(self, limit, count):
        return self.random.integers(limit, size=count, dtype=np.int32)

    def random_at(self, pattern):
        return with_values(pattern, self.normal(pattern.nnz))

    def random_matrix(self, shape, rows, columns):
        cells = rows.astype(np.int32), columns.astype(np.int32)
        return self.random_at(sp.csr_array((np.ones(len(rows), bool), cells), shape=shape))

    def a(self):
        if self.inputs.matrix:
            try:
                given = sp.coo_array(scipy.io.mmread(self.inputs.matrix))
            except (OSError, ValueError) as error:
                sys.exit(f"{self.inputs.matrix}: {error}")
            return self.random_matrix(given.shape, *given.coords)
        order, count = self.extent(200_000), self.extent(4_000_000)
        return self.random_matrix((order, order), *self.integers(order, (2, count)))

    def p(self):
        if self.inputs.matrix:
            return self.inputs["a"]
        order, count = self.extent(100_000), self.extent(2_000_000)
        weights = (self.random.permutation(order) + 1.0) ** -0.7
        rows = np.repeat(np.arange(order), self.random.multinomial(count, weights / weights.sum()))
        return self.random_matrix((order, order), rows, self.integers(order, count))

    def stencil(self):
        """Seven points, on a cube."""
        line = sp.diags_array([1.0] * 3, offsets=[-1, 0, 1], shape=[self.extent(48, axes=3)] * 2)
        cube = sp.kronsum(line, sp.kronsum(line, line)).tocoo()
        return self.random_matrix(cube.shape, *cube.coords)

    def aggregates(self):
        """Cubes of 27 of the stencil's points, each smoothed into its neighbours."""
        stencil = self.inputs["stencil"]
        side = round(stencil.shape[0] ** (1 / 3))
        line = sp.csr_array(np.eye(-(-side // 3))[np.arange(side) // 3])
        cubes = (abs(stencil) @ sp.kron(line, sp.kron(line, line, "csr"), "csr")).tocoo()
        return self.random_matrix(cubes.shape, *cubes.coords)

    def five_points(self, side, drift=0):
        shape = [self.extent(side, axes=2)] * 2
        line = sp.diags_array(
            [-1 - drift, 2, drift - 1], offsets=[-1, 0, 1], shape=shape, dtype="f4"
        )
        return sp.kronsum(line, line, "csr").sorted_indices()

    def laplacian(self):
        return self.five_points(320)

    def membrane(self):
        return self.five_points(256)

    def flow(self):
        return self.five_points(256, drift=0.25)

    def speed_grid(self):
        return 0.2 + 0.05 * np.tanh(self.normal(*[self.extent(256, axes=2)] * 2))

    def pulse_grid(self):
        line = np.exp(-(np.linspace(-8, 8, self.extent(256, axes=2), dtype="f4") ** 2)) + 1e-3
        return np.outer(line, line)

    def speed(self):
        return self.inputs["speed_grid"].ravel()

    def pulse(self):
        return self.inputs["pulse_grid"].ravel()

    def graph(self):
        return self.inputs["a"] if self.inputs.matrix else self.power_law(100_000)

    def network(self):
        return self.power_law(20_000)

    def lower(self):
        """Each edge of the graph once."""
        edges = sp.tril(self.inputs["graph"], -1, "csr")
        return with_values(edges, np.ones_like(edges.data))

    def power_law(self, nodes):
        """Undirected, with a power law of degrees."""
        order = self.extent(nodes)
        weights = (self.random.permutation(order) + 1.0) ** -0.7
        ends = self.random.choice(order, (2, self.extent(5 * nodes)), p=weights / weights.sum())
        return self.random_matrix((order, order), ends.ravel(), ends[::-1].ravel())

    def blocks(self):
        """Full blocks of 6 × 6: on three diagonals, and at four more places within a band."""
        order = self.extent(4_000)
        offsets = np.hstack([[[-1, 0, 1]] * order, self.integers(101, (order, 4)) - 50])
        rows = np.repeat(np.arange(order), offsets.shape[1])
        cells = rows, np.clip(rows + offsets.ravel(), 0, order - 1)
        full = sp.kron(self.random_matrix((order, order), *cells), np.ones((6, 6)), "coo")
        return self.random_matrix(full.shape, *full.coords)

    def small(self):
        cells = self.random.choice(100 * 100, 1000, replace=False)
        return self.random_matrix((100, 100), *np.divmod(cells, 100))

    def a_abs(self):
        return abs(self.inputs["a"])

    def a_coo(self):
        return self.inputs["a"].tocoo()

    def a_complex(self):
        # Small enough to stay clear of the poles of tanh and of the cut of log1p.
        a = self.inputs["a"]
        return with_values(a, a.data + 0.3j * np.tanh(self.normal(a.nnz)))

    def transpose_seed(self):
        return self.random_at(self.inputs["a"].T.tocsr())

    def slice_seed(self):
        a = self.inputs["a"]
        return self.random_at(a[central(a.shape)])

    def reshape_seed(self):
        a = self.inputs["a_coo"]
        shape = reshaped(a.shape)
        cells = np.divmod(a.row.astype(np.int64) * a.shape[1] + a.col, shape[1])
        return self.random_matrix(shape, *cells).tocoo()

    def row_seed(self):
        return self.normal(self.inputs["a"].shape[0])

    def column_seed(self):
        return self.normal(self.inputs["a"].shape[1])

    def q(self):
        return self.normal(self.inputs["p"].shape[0], FEATURES)

    def k(self):
        return self.normal(self.inputs["p"].shape[1], FEATURES)

    v, product_seed = k, q

    def left(self):
        return self.normal(self.extent(4_000_000))

    right = cell_values = left

    def label(self):
        return (self.left() > 0).astype(np.float32)

    def prediction(self):
        return 1 / (1 + np.exp(-self.left()))

    def square(self):
        return self.normal(*[self.extent(4096, axes=2)] * 2)

    def cube(self):
        return self.normal(*[self.extent(256, axes=3)] * 3)

    def image(self):
        return self.normal(*[self.extent(2048, axes=2)] * 2)

    def cell_rows(self):
        return self.integers(len(self.inputs["image"]), len(self.inputs["cell_values"]))

    image_seed, cell_columns = image, cell_rows

    def table(self):
        return self.normal(self.extent(200_000), 16)

    table_seed = table

    def row_values(self):
        return self.normal(self.extent(1_000_000), 16)

    def row_ids(self):
        return self.integers(len(self.inputs["table"]), len(self.inputs["row_values"]))
