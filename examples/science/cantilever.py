#!/usr/bin/env python3
"""Finds the stiffest cantilever for a given amount of material, and draws it.

The beam is a grid of square elements, clamped on the left and pulled down at the middle of its
right end. Each element's stiffness grows with the cube of its density, which is known as SIMP.
"""

import argparse
import json
import time
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import scipy.optimize
import scipy.sparse
import scipy.spatial
import skerry

Tensor = Any
POISSON, POWER, VOID = 0.3, 3, 1e-6


class Beam(NamedTuple):
    #: For each element, the unknowns of its corners' displacements. A clamped one is -1.
    unknowns: Tensor
    #: For each triplet of the stiffness matrix: its cell, its element, and its value when solid.
    rows: Tensor
    columns: Tensor
    elements: Tensor
    values: Tensor
    load: Tensor
    #: It averages each element's neighbourhood, which keeps the design free of checkerboards.
    blur: Tensor


def integrate_element() -> Tensor:
    """The stiffness of a unit square in plane stress, by Gauss's rule."""
    law = np.array([[1, POISSON, 0], [POISSON, 1, 0], [0, 0, (1 - POISSON) / 2]]) / (1 - POISSON**2)
    corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
    stiffness = np.zeros((8, 8))
    for point in corners / np.sqrt(3):
        slopes = corners * (1 + corners * point)[:, ::-1] / 2
        strain = np.zeros((3, 8))
        strain[0, 0::2] = strain[2, 1::2] = slopes[:, 0]
        strain[1, 1::2] = strain[2, 0::2] = slopes[:, 1]
        stiffness += strain.T @ law @ strain / 4
    return (stiffness + stiffness.T) / 2


def make_beam(width: int, height: int) -> Beam:
    x, y = np.divmod(np.arange(width * height), height)
    # The clamped nodes get negative numbers.
    nodes = ((x - 1) * (height + 1) + y)[:, None] + [0, height + 1, height + 2, 1]
    unknowns = np.maximum(2 * nodes[:, :, None] + [0, 1], -1).reshape(-1, 8)
    elements, i, j = np.nonzero((unknowns[:, :, None] >= 0) & (unknowns[:, None, :] >= 0))
    load = np.zeros(2 * width * (height + 1))
    load[2 * ((width - 1) * (height + 1) + height // 2) + 1] = -1

    centres, radius = scipy.spatial.KDTree(np.c_[x, y]), max(height / 16, 1.5)
    near = centres.sparse_distance_matrix(centres, radius, output_type="ndarray")
    weights = scipy.sparse.csr_array((radius - near["v"], (near["i"], near["j"])))
    blur = scipy.sparse.csr_array(weights / weights.sum(axis=1)[:, None])
    triplets = unknowns[elements, i], unknowns[elements, j], elements, integrate_element()[i, j]
    return Beam(unknowns, *triplets, load, skerry.SparseTensor(blur))


def find_displacement(density: Tensor, beam: Beam) -> Tensor:
    modulus, size = VOID + (1 - VOID) * density**POWER, len(beam.load)
    triplets = modulus[beam.elements] * beam.values, (beam.rows, beam.columns)
    return skerry.linalg.solve(skerry.sparse.csr_array(triplets, (size, size)), beam.load)


def find_compliance(design: Tensor, beam: Beam) -> Tensor:
    return beam.load @ find_displacement(beam.blur @ design, beam)


def find_textbook_gradient(design: Tensor, beam: Beam) -> Tensor:
    """The compliance is its own adjoint, so each slope follows from one element's energy."""
    density = skerry.jit(np.matmul)(beam.blur, design)
    u = np.append(skerry.jit(find_displacement)(density, beam), 0)[beam.unknowns]
    energy = np.einsum("ei,ij,ej->e", u, integrate_element(), u)
    return beam.blur.to_scipy().T @ (-POWER * (1 - VOID) * density ** (POWER - 1) * energy)


@skerry.jit
def take_step(design: Tensor, beam: Beam, fraction: Tensor) -> tuple[Tensor, Tensor]:
    """Moves material to where it stiffens most, at a price that bisection finds."""
    compliance, gradient = skerry.value_and_grad(find_compliance)(design, beam)
    gain = np.maximum(-gradient, 0) / np.abs(gradient).max()

    def move(log_price: Tensor) -> Tensor:
        wanted = design * np.sqrt(gain / np.exp(log_price))
        return wanted.clip(design - 0.2, design + 0.2).clip(1e-3, 1)

    def halve(_: Tensor, ends: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor]:
        middle = (ends[0] + ends[1]) / 2
        is_heavy = (beam.blur @ move(middle)).mean() > fraction
        return np.where(is_heavy, middle, ends[0]), np.where(is_heavy, ends[1], middle)

    return compliance, move(skerry.fori_loop(0, 30, halve, (-40.0, 5.0))[1])


def minimize_with_scipy(design: Tensor, beam: Beam, steps: int) -> Tensor:
    """The same problem, by a trust-region method that takes products with the Hessian."""
    gradient = skerry.grad(find_compliance)
    shares = beam.blur.to_scipy().mean(axis=0)
    return scipy.optimize.minimize(
        skerry.value_and_grad(find_compliance),
        design,
        args=(beam,),
        method="trust-constr",
        jac=True,
        hessp=skerry.jit(lambda x, v, beam: skerry.jvp(lambda x: gradient(x, beam), [x], [v])[1]),
        bounds=scipy.optimize.Bounds(1e-3, 1, keep_feasible=True),
        constraints=scipy.optimize.LinearConstraint(
            scipy.sparse.csr_array([shares]), design.mean(), design.mean()
        ),
        options={"maxiter": steps},
    ).x


def draw_as_text(grid: Tensor) -> str:
    """A character is twice as high as it is wide."""
    stride = -(-grid.shape[1] // 100)
    shades = np.array(list(" .:*#"))[np.rint(4 * grid[:: 2 * stride, ::stride]).astype(int)]
    return "\n".join("|" + "".join(row) for row in shades)


def draw_as_svg(grid: Tensor) -> str:
    cells = "".join(
        f'<path d="M{x} {y}h1v1h-1z" opacity="{density:.2f}"/>'
        for (y, x), density in np.ndenumerate(grid)
        if density > 0.01
    )
    frame = f'viewBox="0 0 {grid.shape[1]} {grid.shape[0]}" shape-rendering="crispEdges"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {frame}>{cells}</svg>\n'


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--width", type=int, default=96, help="in elements")
    parser.add_argument("--height", type=int, default=40)
    parser.add_argument("--fraction", type=float, default=0.4, help="the share that is material")
    parser.add_argument("--steps", type=int, default=60)
    parser.add_argument("--scipy", action="store_true", help="optimize by scipy.optimize.minimize")
    parser.add_argument("--svg", type=Path, metavar="FILE", help="draw the result there too")
    parser.add_argument("--json", action="store_true", help="print only the figures")
    options = parser.parse_args()
    if min(options.width, options.height, options.steps) < 1 or not 0.01 <= options.fraction < 1:
        parser.error("the sizes and the steps must be positive, and the fraction in [0.01, 1)")

    beam = make_beam(options.width, options.height)
    design = np.full(options.width * options.height, options.fraction)
    evaluate = skerry.value_and_grad(find_compliance)
    first, start = evaluate(design, beam)[0], time.perf_counter()
    if options.scipy:
        design = minimize_with_scipy(design, beam, options.steps)
    else:
        for _ in range(options.steps):
            design = take_step(design, beam, np.array(options.fraction))[1]
    seconds = time.perf_counter() - start

    last, gradient = evaluate(design, beam)
    textbook = find_textbook_gradient(design, beam)
    density = beam.blur.to_scipy() @ design
    figures = {
        "first_compliance": float(first),
        "compliance": float(last),
        "fraction": density.mean(),
        "gradient_error": np.abs(gradient - textbook).max() / np.abs(textbook).max(),
        "seconds": seconds,
    }
    grid = density.reshape(options.width, options.height).T[::-1]
    if options.svg:
        try:
            options.svg.write_text(draw_as_svg(grid))
        except OSError as error:
            parser.exit(1, f"{error}\n")
    if options.json:
        print(json.dumps(figures))
        return
    print(draw_as_text(grid))
    print(f"The compliance fell from {first:.1f} to {last:.1f} in {seconds:.1f} s.")
    print(f"The gradient is within {figures['gradient_error']:.0e} of the textbook's.")


if __name__ == "__main__":
    main()
