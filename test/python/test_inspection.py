"""`lower`, `profile` and `debug_nans`."""

import os
import pickle
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp
import skerry
from samples import assert_close, dense, loss, loss_and_gradients, sparse

A, W = sparse(5, 4), dense(4, 3)


def line_of(function, offset):
    return f"{Path(__file__).name}:{function.__code__.co_firstlineno + offset}"


@pytest.mark.parametrize("suffix", [".mlir", ".mlirbc"])
@pytest.mark.parametrize("format", ["csr", "csc", "coo"])
def test_a_saved_program_holds_what_it_closes_over(format, suffix, tmp_path):
    a, mask = A.asformat(format), np.array([True, False, True])
    skerry.jit(lambda x: np.where(mask, a @ W @ x, a.data[0])).lower(np.eye(3)).save(
        tmp_path / f"f{suffix}"
    )
    x = dense(3, 3)
    y = skerry.compile((tmp_path / f"f{suffix}").read_bytes())(x)
    assert_close(y, np.where(mask, A @ W @ x, a.data[0]))


def test_a_gradient_serves_other_sizes():
    text = skerry.value_and_grad(loss, 1).lower(A, W).as_text()
    a, w = sparse(9, 6), dense(6, 2)
    value, _, dw = loss_and_gradients(a.toarray(), w)
    assert_close(skerry.compile(text)(a, w), (value, dw))


def test_static_arguments_are_left_out():
    lowered = skerry.jit(lambda x, n: x**n, static_argnames="n").lower(W, n=3)
    assert_close(skerry.compile(lowered.as_text())(W), W**3)
    assert Path(__file__).name in lowered.as_text(locations=True)


@pytest.mark.parametrize(
    ("function", "given", "other"),
    [
        (lambda x: x.sum() / float(len(x)), W, W[:3]),
        (lambda x: x.sum() / float(len(x[1:])), W, W[:3]),
        (lambda a: a.sum() / float(a.nnz), A, sp.csr_array(np.ones((5, 4)))),
        (lambda i: skerry.segment_sum(i, i, 3), np.array([0, 1]), np.array([0, -1])),
    ],
)
def test_a_program_refuses_what_its_trace_does_not_serve(function, given, other):
    compiled = skerry.jit(function)
    program = skerry.compile(compiled.lower(given).as_text())
    assert_close(program(given), compiled(given))
    with pytest.raises(skerry.Error):
        program(other)


@pytest.mark.unsanitized
def test_a_library_runs_from_c(tmp_path, repository):
    skerry.jit(lambda x: np.tanh(x @ W).sum()).lower(np.ones(4)).save(tmp_path / "model.so")
    (tmp_path / "main.c").write_text("""
        #include "model.h"
        #include <stdio.h>
        int main(void) {
          double x[] = {1, 2, 3, 4};
          int64_t shape[] = {4};
          SkerryTensor *argument, *result;
          if (skerryTensorCreate(0, 0, SKERRY_F64, 1, shape, x, 0, &argument) ||
              model_main(0, &argument, &result))
            return 1;
          printf("%.17g", *(double *)skerryTensorData(result));
        }""")
    build = Path(os.environ["SKERRY"]).parents[1]
    command = [
        "cc",
        "main.c",
        "./model.so",
        f"-I{build}/include",
        f"-L{build}/lib",
        "-lSkerryRuntime",
        f"-Wl,-rpath,{build}/lib:.",
    ]
    subprocess.run(command, cwd=tmp_path, check=True)
    printed = subprocess.check_output("./a.out", cwd=tmp_path)
    assert_close(float(printed), np.tanh([1, 2, 3, 4] @ W).sum())


def test_a_save_that_fails_loses_nothing(tmp_path):
    lowered, header = skerry.jit(loss).lower(A, W), tmp_path / "model.h"
    header.write_text("mine")
    with pytest.raises(skerry.Error, match="did not generate"):
        lowered.save(tmp_path / "model.so")
    with pytest.raises(ValueError, match=r"must end in \.mlir"):
        lowered.save(tmp_path / "model.h")
    with pytest.raises(skerry.Error, match="No such file"):
        lowered.save(tmp_path / "missing" / "model.mlir")
    assert ([*tmp_path.iterdir()], header.read_text()) == ([header], "mine")


def test_a_profile_has_each_step():
    def f(a, x):
        y = skerry.tanh(x)
        return (a @ a.T).sum() + skerry.fori_loop(0, 7, lambda _, z: z @ z.T @ z / 9, y).sum()

    steps = skerry.profile(f, skerry.SparseTensor(A), W).steps
    assert sum(step.share for step in steps) == pytest.approx(1)
    assert max(step.runs for step in steps) == 7
    assert "multiply" in [step.name for step in steps]
    assert [step.bytes for step in steps if line_of(f, 1) in step.lines] == [2 * W.nbytes]
    assert line_of(f, 1) in skerry.jit(f).lower(A, W).explain()


def test_a_profile_changes_no_argument():
    table = np.ones((9, 2))
    assert skerry.profile(
        skerry.jit(lambda x: x.at[np.array([1])].add(1), donate_argnums=0), table
    ).steps
    assert (table == 1).all()


def test_a_file_name_stays_text_in_a_notebook():
    f = eval(compile("lambda x: x + x", "<b>&.py", "eval"))
    assert "<td>&lt;b&gt;&amp;.py:1</td>" in skerry.profile(f, W)._repr_html_()


def test_perf_is_told_the_kernels(python):
    script = (
        "import numpy, os, skerry; skerry.jit(lambda x: x + x)(numpy.ones(9)); print(os.getpid())"
    )
    assert not Path(f"/tmp/perf-{int(python('-c', script, SKERRY_CACHE_DIR=''))}.map").exists()
    path = Path(f"/tmp/perf-{int(python('-c', script, SKERRY_PERF_MAP=1))}.map")
    text = path.read_text()
    path.unlink()
    assert re.search(r"^[0-9a-f]+ [0-9a-f]+ .*kernel0", text, re.MULTILINE)


def roots(x):
    y = x - 1
    z = np.sqrt(y)
    return np.exp(0 * z).sum()


def test_a_nan_is_traced_to_its_line():
    f = pickle.loads(pickle.dumps(skerry.jit(roots, debug_nans=True)))
    assert f(np.full(3, 2.0)) == 3
    with pytest.raises(skerry.Error, match=f"{line_of(roots, 2)}.*makes a NaN"):
        f(np.zeros(3))
    with pytest.raises(skerry.Error, match="input 0 holds a NaN"):
        f(np.full(3, np.nan))


def test_in_the_backward_half_too():
    with pytest.raises(skerry.Error, match=f"{line_of(roots, 2)}.*makes a NaN"):
        skerry.jit(skerry.grad(roots), debug_nans=True)(np.ones(3))


def test_and_in_a_loop():
    def f(x):
        def body(_, y):
            return np.log(y)

        return skerry.fori_loop(0, 5, body, x) + 1

    with pytest.raises(skerry.Error, match=line_of(f, 2)):
        skerry.jit(f, debug_nans=True)(np.full(2, 3.0))


def test_a_nan_that_is_selected_away_is_no_error():
    assert skerry.jit(lambda x: np.where(x > 0, np.log(x), 0), debug_nans=True)(-np.ones(1)) == 0


@pytest.mark.parametrize("outer", [skerry.jit, skerry.vmap, skerry.grad])
def test_and_under_another_transformation(outer):
    with pytest.raises(skerry.Error, match=line_of(roots, 2)):
        outer(skerry.jit(roots, debug_nans=True))(np.zeros(3))
