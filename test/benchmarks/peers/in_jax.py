"""JAX, always under jit."""

import jax
import jax.numpy as jnp
import numpy as np
import scipy.sparse as sp
from inputs import central, reshaped
from jax.experimental import sparse
from rows import RESIDUAL, TIME_STEPS

from peers import Forms, entry_rows, oriented, windowed

VERSION = f"JAX {jax.__version__}"
forms = Forms(autograd=True)
jax.config.update("jax_enable_x64", True)
jax.config.update("jax_cpu_enable_async_dispatch", False)


def bare(x):
    return jnp.array(x.data if sp.issparse(x) else x)


def array(x):
    if not sp.issparse(x):
        return bare(x)
    cells = np.stack(x.coords if x.format == "coo" else (entry_rows(x), x.indices), 1)
    parts = bare(x), bare(cells)
    return sparse.BCOO(parts, shape=x.shape, indices_sorted=True, unique_indices=True)


def to_numpy(x):
    if not isinstance(x, sparse.BCOO):
        return np.asarray(x)
    cells = np.asarray(x.indices)
    inside = (cells < x.shape).all(1)  # the others are padding
    return sp.coo_array((np.asarray(x.data)[inside], cells[inside].T), x.shape)


def jitted(function, *arrays):
    function = jax.jit(function)
    return lambda: jax.block_until_ready(function(*arrays))


def values_of(x):
    return x.data if isinstance(x, sparse.BCOO) else x


def like(x, values):
    if not isinstance(x, sparse.BCOO):
        return values
    flags = {"indices_sorted": x.indices_sorted, "unique_indices": x.unique_indices}
    return sparse.BCOO((values, x.indices), shape=x.shape, **flags)


def autograd(row, function, *arrays):
    """A sparse argument's gradient is that of its values, as in jax.experimental.sparse.grad."""

    def differentiated(*arrays):
        def of_leaves(*leaves):
            arguments = list(arrays[:-1] if row.seed else arrays)
            for position, leaf in zip(row.wrt, leaves, strict=True):
                arguments[position] = like(arguments[position], leaf)
            y = function(*arguments)
            return values_of(y), y

        leaves = (values_of(arrays[i]) for i in row.wrt)
        values, pull_back, y = jax.vjp(of_leaves, *leaves, has_aux=True)
        seed = values_of(arrays[-1]) if row.seed else jnp.ones_like(values)
        # JAX's complex gradients are the conjugates of the others'.
        return y, *map(jnp.conj, pull_back(seed))

    return jitted(differentiated if row.wrt else lambda *x: [function(*x)], *arrays)


def chain(x):
    return jnp.log1p(jnp.tanh(1.5 * x) ** 2).sum()


def log_loss(p, y):
    return -(y * jnp.log(p + 1e-4) + (1 - y) * jnp.log(1 - p + 1e-4)).sum()


def rank_loss(label, left, right):
    return (jax.nn.softplus(left - right) - label * (left - right)).sum()


def window(x):
    padded = jnp.pad(x, 16, constant_values=0.5)
    return jax.lax.erf(1.5 * padded[::-1, ::-1][8:-24, 8:-24] + 0.1).sum()


@forms.own("log_loss", "rank_loss", "window", "dense_sum", "put_add", "put_set", "matmul", "spmm")
def direct(row, *inputs):
    function = {
        "log_loss": log_loss,
        "rank_loss": rank_loss,
        "window": window,
        "dense_sum": lambda x: x.sum(row.options[0]),
        "put_add": lambda x, values, *ids: x.at[ids].add(values),
        "put_set": lambda x, values, *ids: x.at[ids].set(values),
        "matmul": lambda a, b: jnp.matmul(*oriented(row, a, b)),
        "spmm": lambda a, b: a @ b,
    }[row.work]
    return autograd(row, function, *map(array, inputs))


def unary_function(row):
    return jax.nn.relu if row.options == ("relu",) else getattr(jax.lax, row.options[0])


@forms.own("unary")
def unary(row, a):
    if row.options == ("relu",):
        return None
    return autograd(row, sparse.sparsify(unary_function(row)), array(a))


@forms.rewrite("unary")
def unary_values(row, a):
    return autograd(row, unary_function(row), bare(a))


@forms.own("chain")
def sparse_chain(row, a):
    return autograd(row, sparse.sparsify(chain), array(a))


@forms.rewrite("chain")
def chain_values(row, a):
    def function(x):
        t = jnp.tanh(1.5 * x)
        return jnp.log1p(t * t).sum(), (3 * t * (1 - t * t) / (1 + t * t)).conj()

    return jitted(function, bare(a))


@forms.own("transpose")
def transpose(row, *inputs):
    # Sorting is what makes the transpose of a BCOO row-major again.
    return autograd(row, lambda a: a.T.sort_indices(), *map(array, inputs))


@forms.own("sparse_sum")
def sparse_sum(row, *inputs):
    return autograd(row, lambda a: a.sum(row.options[0]).todense(), *map(array, inputs))


@forms.own("slice")
def sparse_slice(row, a, g=None):
    starts, limits = zip(*((part.start, part.stop) for part in central(a.shape)), strict=True)

    def function(x):
        return sparse.bcoo_slice(x, start_indices=starts, limit_indices=limits)

    if g is None:
        return autograd(row, function, array(a))
    # The result keeps a's entries in place, with those outside the window as padding.
    seed = np.zeros_like(a.data)
    seed[windowed(a).data] = g.data
    return autograd(row, function, array(a), bare(seed))


@forms.own("reshape")
def reshape(row, a, *seed):
    x = array(a)
    # It numbers the cells in the indices' type.
    x.indices = x.indices.astype(jnp.int64)
    return autograd(row, lambda x: x.reshape(reshaped(x.shape)), x, *map(bare, seed))


def sample(p, a, b):
    numbers = ([1], [1]), ([], [])
    return sparse.bcoo_dot_general_sampled(a, b, p.indices, dimension_numbers=numbers)


@forms.own("sddmm")
def sddmm(row, *inputs):
    return autograd(row, sample, *map(array, inputs))


@forms.rewrite("attention")
def attention(row, *inputs):
    def function(p, q, k, v):
        rows, columns = p.indices.T

        def by_row(reduce, values):
            return reduce(values, rows, len(q), indices_are_sorted=True)

        scores = 0.125 * (q[rows] * k[columns]).sum(1)
        e = jnp.exp(scores - by_row(jax.ops.segment_max, jax.lax.stop_gradient(scores))[rows])
        return like(p, e / by_row(jax.ops.segment_sum, e)[rows]) @ v

    return autograd(row, function, *map(array, inputs))


def compressed(a):
    return sparse.BCSR((bare(a), bare(a.indices), bare(a.indptr)), shape=a.shape)


@forms.own("cg")
def conjugate_gradients(row, a, b):
    def solve(a, b):
        return jax.scipy.sparse.linalg.cg(a.__matmul__, b, tol=RESIDUAL)[:1]

    return jitted(solve, compressed(a), bare(b))


def run_wave(c, start, matrix):
    def pull(u):
        if matrix is not None:
            return matrix @ u
        p = jnp.pad(u, 1)
        return 4 * u - p[:-2, 1:-1] - p[2:, 1:-1] - p[1:-1, :-2] - p[1:-1, 2:]

    def step(state, _):
        u, old = state
        return (2 * u - old - c * pull(u), u), None

    return (jax.lax.scan(step, (start, start), length=TIME_STEPS)[0][0] ** 2).sum()


@forms.own("wave")
def wave(row, c, start, matrix=None):
    matrix = None if matrix is None else array(matrix)
    return jitted(jax.value_and_grad(run_wave), bare(c), bare(start), matrix)


@forms.own("wave")
def wave_in_csr(row, c, start, matrix=None):
    if matrix is None:
        return None
    return jitted(jax.value_and_grad(run_wave), bare(c), bare(start), compressed(matrix))
