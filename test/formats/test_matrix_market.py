"""Matrix Market files, against SciPy, and where inputs may come from."""

import gzip
import io
import itertools
import os
import resource
import tarfile

import numpy as np
import pytest
import scipy.io
import scipy.sparse
from identity import COO, CSR, ELEMENTS, assert_same, refusal, results, run, saved, tensor

BANNER = "%%MatrixMarket matrix coordinate real general\n"
CLEAN = BANNER + "2 3 3\n1 1 1.5\n2 3 -250\n1 2 0.125\n"
MATRIX = np.array([[1.5, 0.125, 0], [0, 0, -250]])


def mtx(kind, body):
    return f"%%MatrixMarket matrix {kind}\n{body}".encode()


@pytest.mark.parametrize("element", ["i64", "f64", "complex<f64>"])
def test_every_field_and_symmetry(tmp_path, element):
    random = np.random.default_rng(0)
    square = random.normal(size=(5, 5)) * 1e17 + 1j * random.normal(size=(5, 5))
    square = square if "complex" in element else square.real.astype(ELEMENTS[element])
    square[random.random((5, 5)) < 0.5] = 0
    matrices = {
        "general": square[:3],
        "symmetric": square + square.T,
        "skew-symmetric": square - square.T,
        "hermitian": square + square.T.conj(),
    }
    inputs, wanted = [], []
    for symmetry, make in itertools.product(matrices, [np.array, scipy.sparse.coo_array]):
        file = saved(scipy.io.mmwrite, make(matrices[symmetry]), symmetry=symmetry)
        inputs.append((tensor(element), file))
        wanted.append(matrices[symmetry])
    for symmetry in ["general", "symmetric"]:
        pattern = scipy.sparse.coo_array(matrices[symmetry] != 0, dtype="f8")
        file = saved(scipy.io.mmwrite, pattern, field="pattern", symmetry=symmetry)
        inputs.append((tensor(element), file))
        wanted.append(pattern.toarray())
    for got, matrix in zip(results(tmp_path, inputs), wanted, strict=True):
        np.testing.assert_array_equal(got, matrix)


def test_spellings_of_one_file(tmp_path):
    texts = [
        CLEAN.upper(),
        CLEAN.lower()[1:].rstrip(),
        CLEAN.replace("\n", "\r\n") + "\x1a",
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(" ", " \t").replace("\n", "  \n\n  "),
        CLEAN.replace("\n", "\n% 1 1 1\n# Grüße\n"),
        CLEAN.replace("\n", " % note\n"),
        "\n% made by hand\n" + CLEAN.replace("%%", "%% "),
        BANNER + "2 3 3\n+1 01 +.15D+01\n2.0e0 3. -2.5d2\n1 2 125E-3\n",
        BANNER + "2 3 5\n1 1 1\n2 3 -250\n1 2 0.125\n1 1 0.5\n2 1 1e-400\n",
    ]
    files = [text.encode() for text in texts]
    files += [("\ufeff" + CLEAN).encode(code) for code in ["utf-8", "utf-16-le", "utf-16-be"]]
    files.append(gzip.compress(CLEAN.encode()))
    files.append(gzip.compress(CLEAN[:60].encode()) + gzip.compress(CLEAN[60:].encode()) + bytes(9))
    for got in results(tmp_path, [(tensor(), file) for file in files]):
        assert_same(got, MATRIX)


def test_vectors_and_unusual_numbers(tmp_path):
    cases = [
        (
            "f64",
            mtx("array real general", "3 1\n0.25-100\n-Inf\nNaN"),
            [0.25e-100, -np.inf, np.nan],
        ),
        ("f64", mtx("coordinate real general", "1 3 1\n1 2 5e-324"), [0, 5e-324, 0]),
        ("i64", mtx("array real general", "2 1\n9007199254740993.0\n1e18"), [2**53 + 1, 10**18]),
        ("f32", mtx("array unsigned-integer general", f"1 1\n{2**64 - 1}"), [2.0**64]),
        ("i8", b"%%MatrixMarket vector coordinate integer general\n2 1\n2 7", [0, 7]),
    ]
    got = results(tmp_path, [(tensor(element, rank=1), file) for element, file, _ in cases])
    for vector, (element, _, wanted) in zip(got, cases, strict=True):
        assert_same(vector, np.array(wanted, ELEMENTS[element]))


def test_integers_of_every_length(tmp_path):
    numbers = [int(digits[:n]) for digits in ["9" * 18, "1029384756" * 2] for n in range(1, 19)]
    file = mtx("array integer general", f"{len(numbers)} 1\n" + "\n".join(map(str, numbers)))
    (got,) = results(tmp_path, [(tensor("i64", rank=1), file)])
    assert got.tolist() == numbers


def test_a_symmetric_file_may_use_either_triangle(tmp_path):
    file = mtx("coordinate integer skew-symmetric", "3 3 2\n1 2 4\n3 1 5\n")
    (got,) = results(tmp_path, [(tensor("i64"), file)])
    assert_same(got, np.array([[0, 4, -5], [-4, 0, 0], [5, 0, 0]]))


def test_written_files_are_exact_in_scipy(tmp_path):
    values = {
        "i1": [True, False, True],
        "i64": [2**63 - 1, 0, -(2**63) + 1],
        "f32": [0.1, -0.0, 7.038531e-26],
        "f64": [np.pi, -np.inf, 5e-324],
        "complex<f64>": [0.1 - 1j / 3, 0, 1e308j],
    }
    arrays, inputs = [], []
    for element, data in values.items():
        entries = np.array(data, ELEMENTS[element]), ([0, 0, 2], [1, 2**33, 0])
        arrays.append(scipy.sparse.coo_array(entries, shape=(4, 2**34)))
        inputs.append((tensor(element, COO), saved(scipy.sparse.save_npz, arrays[-1])))
    for got, array in zip(results(tmp_path, inputs, "--sparse-format=mtx"), arrays, strict=True):
        assert got.shape == array.shape
        np.testing.assert_array_equal(got.coords, array.coords)
        assert_same(got.data, array.data.astype(got.dtype))
    assert len(list(tmp_path.glob("out/*.mtx"))) == len(values)


def test_a_long_file_through_a_pipe(tmp_path):
    matrix = scipy.sparse.random_array((3000, 2000), density=0.01, rng=0)
    text = saved(scipy.io.mmwrite, matrix)
    for file in [text, gzip.compress(text, 1), saved(scipy.sparse.save_npz, matrix)]:
        (got,) = results(tmp_path, [(tensor("f64", CSR), "/dev/stdin")], input=file)
        assert_same(got, matrix)


def real(body):
    return mtx("coordinate real general", body)


def tarred(content):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        member = tarfile.TarInfo("matrix/matrix.mtx")
        member.size = len(content)
        archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


BAD_FILES = {
    ":1: expected a Matrix Market banner": b"% a comment\n2 2 0\n",
    "ends in 'matrix coordinate real'": mtx("coordinate real", "2 2 0"),
    ":1: the banner has 'rael'": mtx("coordinate rael general", "2 2 0"),
    ":1: a pattern has no values": mtx("array pattern general", "2 2"),
    ":2: expected the size line 'ROWS COLUMNS ENTRIES'": real("2 2\n1 1 1"),
    ":2: the size -2 is negative": real("2 -2 0"),
    ":2: '99999999999999999999' does not fit": real("2 99999999999999999999 0"),
    ":2: only a square matrix": mtx("array real symmetric", "2 3"),
    ":2: the size line promises 999999999999999 entries": real("2 2 999999999999999\n1 1 1"),
    ":2: the size line promises 1000000000000 entries": mtx("array real general", "1e6 1e6\n1"),
    ":2: the size line promises 1 entry, but the file has 2": real("2 2 1\n1 1 1\n2 2 1"),
    ":3: '1,5' is not a number; is that a decimal comma": real("2 2 1\n1 1 1,5"),
    ":3: '50%' is not a number": real("2 2 1\n1 1 50%"),
    ":3: '\\xE2\\x88\\x921' is not a number; it has a character": real("2 2 1\n1 1 \u22121"),
    ":3: '1e999' does not fit": real("2 2 1\n1 1 1e999"),
    ":3: expected an integer, but found '1.5'": real("2 2 1\n1.5 1 1"),
    ":5: the column is 0, but Matrix Market counts from 1": real("2 2 2\r\n1 1 1\r\n\r\n1 0 1"),
    ":3: the row is 4294967297, outside": real("2 2 1\n4294967297 1 1"),
    "the line has a no-break space": real("2 2 1\n1\u00a01 1\n"),
    "found '1;1;1'; only spaces and tabs": real("2 2 1\n1;1;1\n"),
    "should the banner say 'pattern'": real("2 2 1\n1 1\n"),
    "should the banner say 'complex'": real("2 2 1\n1 1 1 2"),
    "was the file cut short": real("2 2 2\n1 1 1\n2 2"),
    "one value a line": mtx("array real general", "2 2\n1 2\n3 4\n"),
    ":4: both (2, 1) and (1, 2)": mtx("coordinate real symmetric", "2 2 2\n1 2 1\n2 1 1"),
    ":3: the diagonal": mtx("coordinate real skew-symmetric", "2 2 1\n1 1 3"),
    "values are complex": mtx("coordinate complex general", "2 2 1\n1 1 1 2"),
    "gzip data are cut short": gzip.compress(CLEAN.encode())[:-6],
    "incorrect data check": gzip.compress(CLEAN.encode(), 0).replace(b"250", b"251"),
    "gzipped twice": gzip.compress(gzip.compress(CLEAN.encode())),
    "tar archive": tarred(CLEAN.encode()),
}


@pytest.mark.parametrize("message", BAD_FILES)
def test_bad_files_are_refused(tmp_path, message):
    said = refusal(tmp_path, tensor("f64", CSR), BAD_FILES[message])
    assert message in said[said.index("input0:") :]


def test_a_mirror_image_must_fit(tmp_path):
    file = mtx("array integer skew-symmetric", f"2 2\n{-(2**63)}")
    assert "input0:3: the negative of" in refusal(tmp_path, tensor("i64"), file)


@pytest.mark.parametrize(
    ("path", "message"),
    [("missing.mtx", "No such file"), (".", "Is a directory"), ("/dev/zero", "expected a .npy")],
)
def test_bad_paths_are_refused(tmp_path, path, message):
    assert f"{path}: {message}" in refusal(tmp_path, tensor(), path)


def bomb():
    return gzip.compress(BANNER.encode()) + gzip.compress(b"\n" * 2**22) * 200


def test_absurd_expansion_is_refused(tmp_path):
    assert "expands to more than" in refusal(tmp_path, tensor(), bomb())


def test_too_many_rows_for_i32_are_refused_before_their_offsets_are_made(tmp_path):
    file = real("2147483648 2 1\n1 1 5")
    assert "rows, 2147483648, overflows" in refusal(tmp_path, tensor("f64", "csr<i32>"), file)
    (fits,) = results(tmp_path, [(tensor("f64", "coo<i32>"), file)])
    assert (fits.shape, list(fits.data)) == ((2**31, 2), [5])


def test_refusals_hold_under_a_cap_on_memory(tmp_path):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (2**28, 2**28))

    options = {"preexec_fn": cap, "env": os.environ | {"SKERRY_NUM_THREADS": "2"}}
    if b"Sanitizer" in run(tmp_path, [(tensor(), CLEAN.encode())], **options).stderr:
        pytest.skip("a sanitizer cannot start under the cap")
    for file in [bomb(), real("100000 100000 0")]:
        assert "memory" in refusal(tmp_path, tensor(), file, **options)
