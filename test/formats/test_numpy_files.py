""".npy and .npz files, against NumPy and SciPy."""

import gzip
import io
import itertools
import struct
import zipfile

import numpy as np
import pytest
import scipy.sparse
from identity import COO, CSR, ELEMENTS, assert_same, refusal, result_paths, results, saved, tensor

GRID = np.array([[1.0, 0, 2, 0, 0, 0], [0, 0, 0, 0, 0, 0], [3, 4, 0, 0, 0, 5], [0, 6, 0, 7, 0, 0]])


def npy(array):
    return saved(np.save, array)


def with_header(text, data=b""):
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(text)) + text.encode() + data


def npz(**arrays):
    return saved(np.savez, **arrays)


def repeated(data):
    """A vector of length 2 that is given all of `data` at position 1."""
    return npz(format=b"coo", shape=[2], coords=[[1] * len(data)], data=data)


def check(folder, cases):
    """Each case is a type, a file, and what it must be read as."""
    got = results(folder, [case[:2] for case in cases])
    for result, (_, _, wanted) in zip(got, cases, strict=True):
        assert_same(result, wanted)


def test_every_bit_of_every_element_type_survives(tmp_path):
    random = np.random.default_rng(0)
    cases = []
    for element, dtype in ELEMENTS.items():
        array = random.integers(0, 2 if element == "i1" else 256, (3, 64), np.uint8).view(dtype)
        cases.append((tensor(element), npy(array), array))
    check(tmp_path, cases)


def test_versions_and_orders(tmp_path):
    cases = []
    shapes = [(), (5,), (0, 3), (35, 70), (2, 3, 4, 5)]
    for shape, order, dtype in itertools.product(shapes, "CF", ["<c8", ">c8"]):
        wanted = np.array(np.arange(np.prod(shape)).reshape(shape) * (1 - 2j), "c8")
        version = (len(cases) % 3 + 1, 0)
        file = saved(np.lib.format.write_array, np.array(wanted, dtype, order=order), version)
        cases.append((tensor("complex<f32>", rank=len(shape)), file, wanted))
    check(tmp_path, cases)


def test_other_writers_and_wrappers(tmp_path):
    header = '{"shape":(4L,6L),"fortran_order":False,"descr":"<f8"}'
    files = [
        with_header(header, GRID.tobytes()),
        gzip.compress(npy(GRID)),
        npz(weights=GRID),
        saved(np.savez_compressed, np.asfortranarray(GRID.astype(">f4"))),
    ]
    check(tmp_path, [(tensor(), file, GRID) for file in files])


def test_element_conversions(tmp_path):
    sources = ["?", "i1", "u1", ">i2", "u2", "i4", "u4", "i8", ">u8", "f2", "f4", ">f8", "g"]
    cases = []
    for source, element in zip(sources * 2, itertools.cycle(ELEMENTS)):
        array = (GRID != 0 if element == "i1" else GRID).astype(source)
        cases.append((tensor(element), npy(array), array.astype("f8").astype(ELEMENTS[element])))
    edges = np.array([-(2.0**63), 2.0**63 - 1024, -0.0])
    cases.append((tensor("i64", rank=1), npy(edges), edges.astype("i8")))
    rounded = np.array([0.1, 1e-60, np.inf, np.nan])
    cases.append((tensor("f32", rank=1), npy(rounded), rounded.astype("f4")))
    # Just above a tie of bf16, by less than a double can tell.
    above = np.array([2**62 + 2**54 + 1])
    wanted = np.array([2.0**62 + 2.0**55]).astype(ELEMENTS["bf16"])
    check(tmp_path, [*cases, (tensor("bf16", rank=1), npy(above), wanted)])


@pytest.mark.parametrize("compressed", [False, True])
def test_every_format_that_scipy_saves(tmp_path, compressed):
    matrix = scipy.sparse.csr_array(GRID)
    diagonals = scipy.sparse.dia_array((np.arange(21.0).reshape(3, 7), [1, -2, 9]), shape=(4, 6))
    arrays = [matrix.asformat(kind) for kind in ["csr", "csc", "coo", "dia"]]
    arrays += [matrix.tobsr((2, 3)), diagonals, scipy.sparse.csc_matrix(GRID)]
    arrays += [scipy.sparse.csr_array((3, 0)), scipy.sparse.csr_array(GRID[2])]
    arrays += [scipy.sparse.coo_array(GRID.reshape(shape)) for shape in [(24,), (2, 3, 2, 2)]]
    cases = []
    for array in arrays:
        file = saved(scipy.sparse.save_npz, array, compressed)
        cases.append((tensor("f64", CSR if array.ndim == 2 else COO, array.ndim), file, array))
        cases.append((tensor(rank=array.ndim), file, array.toarray()))
    check(tmp_path, cases)


def test_every_layout_converts_to_every_other(tmp_path):
    cube = GRID.reshape(2, 2, 6)
    layouts = {None: {}}
    for axes in [1, 2, 3]:
        stored = cube.reshape(*cube.shape[:axes], -1).any(-1)
        arrays = {"format": b"coo", "coords": np.array(stored.nonzero()), "data": cube[stored]}
        layouts[f"coo<i64, dense_dims = {3 - axes}>"] = arrays
    rows = scipy.sparse.csr_array(GRID)
    layouts[CSR] = {
        "format": b"csr",
        **{k: getattr(rows, k) for k in ["indptr", "indices", "data"]},
    }

    for source, arrays in layouts.items():
        file = npz(shape=cube.shape, **arrays) if source else npy(cube)
        paths = result_paths(tmp_path, [(tensor("f64", layout, 3), file) for layout in layouts])
        assert_same(np.load(paths[0]), cube)
        for path, wanted in list(zip(paths, layouts.values(), strict=True))[1:]:
            got = np.load(path)
            if source and wanted["data"].ndim < arrays["data"].ndim:
                # The zeros of a stored block stay stored.
                assert got["data"].size == arrays["data"].size
            else:
                for key, array in wanted.items():
                    assert_same(got[key], np.array(array))
        back = results(tmp_path, [(tensor(rank=3), path.read_bytes()) for path in paths])
        for array in back:
            assert_same(array, cube)


def test_wide_indices_and_stored_zeros_survive(tmp_path):
    data = np.array([2**63 - 1, 0, -(2**63)])
    array = scipy.sparse.coo_array((data, ([2**40, 0, 5], [1, 2**50, 1])), shape=(2**41, 2**51))
    check(tmp_path, [(tensor("i64", COO), saved(scipy.sparse.save_npz, array), array)])


def test_repeats_are_added_before_they_are_converted(tmp_path):
    cases = [
        ("i8", np.array([100, 100, -90], "i1"), 110),
        ("i32", np.array([100, 100], "i1"), 200),
        ("i32", [0.5, 1.5], 2),
        ("i64", [2**63 - 1, 2**63 - 1, -(2**63)], 2**63 - 2),
        ("f16", np.ones(3000, "f2"), 3000),
        ("f32", [1 + 2.0**-30, -1], 2.0**-30),
        ("f32", [True, True], 1),
        ("i1", [1, 0, 1], True),
        ("complex<f32>", [1j, 2 + 1j], 2 + 2j),
    ]
    check(
        tmp_path,
        [
            (tensor(element, rank=1), repeated(data), np.array([0, total], ELEMENTS[element]))
            for element, data, total in cases
        ],
    )


@pytest.mark.parametrize(
    ("element", "file", "message"),
    [
        ("i32", npy([1, 2.5]), "2.5 does not fit in i32"),
        ("i32", npy([np.nan]), "nan does not fit"),
        ("ui8", npy([-1]), "-1 does not fit in ui8"),
        ("i1", npy([2]), "2 does not fit in i1"),
        ("i64", npy([2.0**63]), "does not fit in i64"),
        ("i64", npy(np.array([2**63], "u8")), "9223372036854775808 does not fit"),
        ("f32", npy([1e39]), "1e+39 does not fit in f32"),
        ("f16", npy([65520]), "65520 does not fit in f16"),
        ("f64", npy([1j]), "complex"),
        ("i8", repeated(np.array([100, 100], "i1")), "200 does not fit in i8"),
        ("i64", repeated([2**63 - 1] * 3), "27670116110564327421 does not fit"),
        ("f64", repeated([1e308, 1e308]), "overflows"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_lossy_conversions_are_refused(tmp_path, element, file, message):
    assert message in refusal(tmp_path, tensor(element, rank=1), file)


def sparse(kind, **changes):
    arrays = {"shape": [2, 3], "indptr": [0, 1, 2], "indices": [0, 1], "data": [1.0, 2]} | changes
    return npz(format=kind, **{key: array for key, array in arrays.items() if array is not None})


def zipped(content, method=zipfile.ZIP_DEFLATED, claim=None):
    """An archive of one member, whose size it may misstate."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        archive.writestr("a.npy", content)
        archive.getinfo("a.npy").file_size = claim or len(content)
    return buffer.getvalue()


def claiming(shape):
    return with_header(f"{{'descr': '<f8', 'fortran_order': False, 'shape': {shape}}}")


def test_spare_room_after_the_last_entry_is_not_read(tmp_path):
    roomy = {"indices": [1, 1, 0, -9, 70], "data": [1.0, 2, 4, np.nan, 0.5], "indptr": [0, 2, 3]}
    wanted = np.int32([[0, 3, 0], [4, 0, 0]])
    blocks = roomy | {"data": np.reshape(roomy["data"], (5, 1, 1))}
    check(
        tmp_path,
        [
            (tensor("i32", CSR), sparse("csr", **roomy), scipy.sparse.csr_array(wanted)),
            (tensor("i32"), sparse("csc", shape=[3, 2], **roomy), wanted.T),
            (tensor("i32"), sparse("bsr", **blocks), wanted),
        ],
    )


def test_any_byte_but_zero_in_a_bool_file_is_true(tmp_path):
    odd = np.uint8([0, 2, 255, 1]).view(bool)
    cases = [("i1", np.array([False, True, True, True])), ("f32", np.float32([0, 1, 1, 1]))]
    check(tmp_path, [(tensor(element, rank=1), npy(odd), wanted) for element, wanted in cases])


LONG = np.arange(40_000.0).reshape(200, 200)
BAD_FILES = {
    "is empty": b"",
    "starts with 'row,col'": b"row,col\n1,2\n",
    "within its header": npy(GRID)[:30],
    "takes 192 bytes, but 191 follow": npy(GRID)[:-1],
    "several arrays": npy(GRID) * 2,
    "version 9": npy(GRID).replace(b"NUMPY\1", b"NUMPY\x09"),
    "claims 4294967307 bytes": b"\x93NUMPY\2\0\xff\xff\xff\xff",
    "malformed": claiming((-1, 2)),
    "takes 8000000000000 bytes": claiming((10**6, 10**6)),
    "too large": claiming((2**32, 2**32)),
    "10 axes": npy(np.zeros([1] * 10)),
    "pickled": npy(GRID.astype(object)),
    "records": npy(np.zeros((2, 2), [("x", "f4")])),
    "'<U1'": npy([["a"]]),
    "shape is [24]": npy(GRID.ravel()),
    "2 members: 'x, y'": npz(x=GRID, y=GRID),
    "0 members": npz(),
    "cut short or damaged": sparse("csr")[:-30],
    "CRC": npz(a=LONG).replace(LONG[-1].tobytes(), LONG[0].tobytes()),
    "method 12": zipped(npy(GRID), zipfile.ZIP_BZIP2),
    "expands to more than": zipped(npy(GRID), claim=2**40),
    "cannot hold": zipped(npy(GRID), claim=2**29),
    "not of the 320 bytes": zipped(npy(GRID)[:-8], claim=320),
    "no sparse format 'lil'": sparse("lil"),
    "lacks the array 'indptr'": sparse("csr", indptr=None),
    "negative extent -2": sparse("csr", shape=[-2, 3]),
    "'indptr': expected the shape [1000000000001]": sparse("csr", shape=[10**12, 3]),
    "'indices': expected the shape [2]": sparse("csr", indices=[0]),
    "0.5 does not fit": sparse("csr", indices=[0.5, 1]),
    "77": sparse("csr", indices=[0, 77]),
    "indptr[2] is 1": sparse("csc", indptr=[0, 2, 1, 2]),
    "indices[1] is 2": sparse("csc", shape=[2, 2], indices=[0, 2]),
    "do not tile": sparse("bsr", data=np.ones((2, 1, 2))),
    "coordinates on 3 axes": sparse("coo", coords=np.zeros((3, 2), int)),
    "-5": sparse("coo", row=[0, -5], col=[0, 0]),
    "rows, 3000000000, overflows": sparse("csc", shape=[3 * 10**9, 2]),
    "i32": sparse("coo", shape=[2, 2**40], row=[0, 1], col=[0, 2**32]),
}


@pytest.mark.parametrize("message", BAD_FILES)
def test_bad_files_are_refused(tmp_path, message):
    said = refusal(tmp_path, tensor("f64", CSR), BAD_FILES[message])
    assert message in said[said.index("input0: ") :]
