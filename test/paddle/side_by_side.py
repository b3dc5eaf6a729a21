"""Runs one op, and its gradient, in Paddle and through `skerry run`."""

import json
import os
import subprocess
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import ml_dtypes
import numpy as np
import pytest

# Without the package, this folder would pass for a module called paddle.
pytest.importorskip("paddle.sparse")
import paddle  # noqa: E402

paddle.set_device("cpu")

ELEMENTS = {
    "bool": "i1",
    "uint8": "ui8",
    "bfloat16": "bf16",
    "complex64": "complex<f32>",
    "complex128": "complex<f64>",
    **{f"int{bits}": f"i{bits}" for bits in (8, 16, 32, 64)},
    **{f"float{bits}": f"f{bits}" for bits in (16, 32, 64)},
}


@dataclass
class Tensor:
    """A small tensor in full. If it is sparse, `stored` marks the cells of its sparse axes."""

    array: np.ndarray
    format: str = "dense"
    stored: np.ndarray | None = None
    # The arrays that Skerry wrote, if this is a sparse result.
    file: dict | None = None

    @property
    def values(self):
        return self.array if self.stored is None else self.array[self.stored]

    @property
    def inexact(self):
        return self.array.dtype.kind not in "biu"

    @property
    def type(self):
        extents = "".join(f"{extent}x" for extent in self.array.shape)
        encoding = ""
        if self.stored is not None:
            dense = self.array.ndim - self.stored.ndim
            encoding = f", #skerry.{self.format}<i64{f', dense_dims = {dense}' if dense else ''}>"
        return f"tensor<{extents}{ELEMENTS[self.array.dtype.name]}{encoding}>"

    def with_values(self, values):
        if self.stored is None:
            return Tensor(values)
        array = np.zeros(self.array.shape, values.dtype)
        array[self.stored] = values
        return replace(self, array=array)


def from_entries(shape, format, coordinates, values):
    array, stored = np.zeros(shape, values.dtype), np.zeros(shape[: len(coordinates)], bool)
    array[tuple(coordinates)] = values
    stored[tuple(coordinates)] = True
    assert stored.sum() == len(values), "an entry is repeated"
    return Tensor(array, format, stored)


def from_rows(shape, lengths, columns, values):
    rows = np.unravel_index(np.repeat(np.arange(lengths.size), lengths.ravel()), shape[:-1])
    return from_entries(shape, "csr", [*rows, columns], values)


def to_paddle(x):
    if x.array.dtype == ml_dtypes.bfloat16:
        return paddle.to_tensor(x.array.astype(np.float32)).astype("bfloat16")
    values = paddle.to_tensor(x.values)
    if x.stored is None:
        return values
    coordinates = np.array(x.stored.nonzero())
    if x.format == "coo" and x.array.dtype in (bool, np.int8):
        # Paddle has ops on these, but no constructor for them.
        wide = to_paddle(x.with_values(x.values.astype(np.int16)))
        return paddle.sparse.cast(wide, None, x.array.dtype.name)
    if x.format == "coo":
        return paddle.sparse.sparse_coo_tensor(coordinates, values, x.array.shape)
    offsets = np.insert(x.stored.sum(-1).cumsum(-1), 0, 0, axis=-1).ravel()
    return paddle.sparse.sparse_csr_tensor(offsets, coordinates[-1], values, x.array.shape)


def from_paddle(x):
    shape = tuple(x.shape)
    if x.is_sparse_coo():
        return from_entries(shape, "coo", x.indices().numpy(), x.values().numpy())
    if x.is_sparse_csr():
        lengths = np.diff(x.crows().numpy().reshape(-1, shape[-2] + 1))
        return from_rows(shape, lengths, x.cols().numpy(), x.values().numpy())
    return Tensor(x.numpy().view(ml_dtypes.bfloat16) if x.dtype == paddle.bfloat16 else x.numpy())


def save(path, x):
    if x.stored is None:
        return np.savez(path, x.array)
    coordinates = np.array(x.stored.nonzero())
    np.savez(path, format="coo", shape=x.array.shape, coords=coordinates, data=x.values)


def load(path):
    file = np.load(path)
    if path.suffix == ".npy":
        return Tensor(file.view(ml_dtypes.bfloat16) if file.dtype.kind == "V" else file)
    shape = tuple(file["shape"])
    if "indptr" in file:
        x = from_rows(shape, np.diff(file["indptr"]), file["indices"], file["data"])
    else:
        coordinates = file["coords"] if "coords" in file else [file["row"], file["col"]]
        x = from_entries(shape, "coo", coordinates, file["data"])
    return replace(x, file=dict(file))


def run_paddle(function, operands, wrt=(), seed=None):
    """The result and the gradients. `seed` makes the incoming gradient from the result."""
    inputs = [to_paddle(operand) for operand in operands]
    for position in wrt:
        inputs[position].stop_gradient = False
    result = function(*inputs)
    if wrt:
        result.backward(to_paddle(seed(from_paddle(result))))
    return [from_paddle(x) for x in [result, *(inputs[position].grad for position in wrt)]]


@dataclass
class Call:
    """One use of a Skerry op. It is differentiated if it has a seed."""

    op: str
    operands: list[Tensor]
    result: str
    attributes: dict = field(default_factory=dict)
    wrt: tuple[int, ...] = ()
    seed: Tensor | None = None


def declare(names, types):
    return ", ".join(f"{name}: {kind}" for name, kind in zip(names, types, strict=True))


def write_program(calls):
    """A function with the operands and seeds of all calls, and all their results and gradients."""
    callees, body, inputs, outputs = [], [], {}, {}
    for n, call in enumerate(calls):
        names = [f"%x{n}_{i}" for i in range(len(call.operands))]
        types = [x.type for x in call.operands]
        keywords = [f"{name} = {json.dumps(value)}" for name, value in call.attributes.items()]
        callees.append(f"""func.func private @f{n}({declare(names, types)}) -> {call.result} {{
  %y = skerry.{call.op}({", ".join(names + keywords)}) : ({", ".join(types)}) -> {call.result}
  return %y : {call.result}
}}""")
        given = dict(zip(names, call.operands, strict=True))
        made = {f"%y{n}": call.result} | {f"%d{n}_{i}": types[i] for i in call.wrt}
        use = f"call @f{n}({', '.join(given)})"
        if call.wrt:
            given[f"%seed{n}"] = call.seed
            use = f"skerry.grad({', '.join(given)}, callee = @f{n}, wrt = {list(call.wrt)})"
        signature = f"({', '.join(x.type for x in given.values())}) -> ({', '.join(made.values())})"
        body.append(f"  {', '.join(made)} = {use} : {signature}")
        inputs |= given
        outputs |= made
    arguments = declare(inputs, [x.type for x in inputs.values()])
    results = ", ".join(outputs.values())
    main = [f"func.func @main({arguments}) -> ({results}) {{", *body]
    main += [f"  return {', '.join(outputs)} : {results}", "}"]
    return "\n".join(callees + main), inputs.values()


def run_skerry(*calls):
    """For each call, its result and its gradients."""
    program, inputs = write_program(calls)
    with TemporaryDirectory() as name:
        folder = Path(name)
        files = [folder / f"input{n}.npz" for n in range(len(inputs))]
        for file, x in zip(files, inputs, strict=True):
            save(file, x)
        command = [os.environ["SKERRY"], "run", "-", *files, "-o", folder]
        done = subprocess.run(command, input=program, capture_output=True, text=True)
        if done.returncode != 0:
            raise RuntimeError(done.stderr)
        paths = sorted(folder.glob("result*"), key=lambda path: int(path.stem[len("result") :]))
        results = map(load, paths)
        return [[next(results) for _ in range(1 + len(call.wrt))] for call in calls]
