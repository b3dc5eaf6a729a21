"""Fits the polynomials of InlineMath.cpp and writes Coefficients.h beside itself.

Needs NumPy, SciPy and clang-format-22. After a change, run the sweep that
docs/accuracy.md describes: the errors printed here leave out rounding.
"""

import subprocess
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.special import erf

Array = NDArray[np.float64]

ERF_STEP = 1 / 8
ERF_PIECES = 32
ERF_DEGREE = 4


def nodes(low: float, high: float) -> Array:
    """Points that crowd toward the ends, as a best fit's extrema do."""
    angles = (np.arange(1000) + 0.5) * np.pi / 1000
    return np.asarray(low + (high - low) * (1 - np.cos(angles)) / 2, np.float64)


def minimax(basis: Array, wanted: Array) -> Array:
    """Minimizes max |basis @ c - wanted| by Lawson's reweighted least squares."""
    emphasis = np.ones(len(wanted))
    for _ in range(200):
        root = np.sqrt(emphasis)
        solution = np.linalg.lstsq(basis * root[:, None], wanted * root, rcond=None)[0]
        emphasis *= np.abs(basis @ solution - wanted) + 1e-30
        emphasis /= emphasis.sum()
    return np.asarray(solution, np.float64)


def fit(x: Array, wanted: Array, unit: Array, powers: Iterable[int]) -> tuple[list[float], float]:
    """The f32 coefficients of `powers` of x, and their worst error in `unit`s.

    Each is rounded in turn, and the later ones are refitted to make up for it.
    """
    basis = np.stack([x**power / unit for power in powers], axis=1)
    rest = wanted / unit
    coefficients = []
    for i in range(basis.shape[1]):
        coefficients.append(float(np.float32(minimax(basis[:, i:], rest)[0])))
        rest = rest - coefficients[-1] * basis[:, i]
    return coefficients, float(np.abs(rest).max())


def braces(numbers: list[float]) -> str:
    return "{" + ", ".join(f"{number:.9g}" for number in numbers) + "}"


def declare(name: str, meaning: str, fitted: tuple[list[float], float]) -> str:
    coefficients, error = fitted
    return (
        f"/// {meaning}; relative error {error:.1e}.\n"
        f"inline constexpr double {name}[] = {braces(coefficients)};\n"
    )


def beyond_x(
    function: Callable[[Array], Array], low: float, high: float, powers: range
) -> tuple[list[float], float]:
    """Fits a function that starts as x."""
    x = nodes(low, high)
    return fit(x, function(x) - x, function(x), powers)


def erf_pieces() -> str:
    pieces, errors = [], []
    for i in range(ERF_PIECES - 1):
        first = 0 if i else 1  # erf(0) is exactly 0
        offset = nodes(-ERF_STEP / 2 if i else 0, ERF_STEP / 2)
        wanted = erf(i * ERF_STEP + offset)
        piece, error = fit(offset, wanted, wanted, range(first, ERF_DEGREE + 1))
        pieces.append([0.0] * first + piece)
        errors.append(error)
    pieces.append([1.0] + [0.0] * ERF_DEGREE)  # so that erf(∞) is exactly 1
    rows = ", ".join(braces(list(row)) for row in zip(*pieces, strict=True))
    return (
        f"/// erf(i/{1 / ERF_STEP:g} + d) = Σ erfPieces[k][i]·d^k, "
        f"|d| ≤ 1/{2 / ERF_STEP:g}; relative error {max(errors):.1e}.\n"
        f"inline constexpr float erfPieces[][{ERF_PIECES}] = {{{rows}}};\n"
    )


def main() -> None:
    polynomials = {
        "exp": (
            "e^x = 1 + x + x²·P(x), |x| ≤ 0.347",
            beyond_x(np.expm1, -0.347, 0.347, range(2, 7)),
        ),
        "log": (
            "log(1 + x) = x + x²·P(x), −1/4 ≤ x ≤ 1/2",
            beyond_x(np.log1p, -0.25, 0.5, range(2, 10)),
        ),
        # Fitted to this bound, the rounded sine is 1 at π/2 and nowhere above it.
        "sin": (
            "sin x = x + x³·P(x²), |x| ≤ 1.63",
            beyond_x(np.sin, 0, 1.63, range(3, 11, 2)),
        ),
        "tan": (
            "tan x = x + x³·P(x²), |x| ≤ 0.79",
            beyond_x(np.tan, 0, 0.79, range(3, 15, 2)),
        ),
        "atan": (
            "atan x = x + x³·P(x²), |x| ≤ 1",
            beyond_x(np.arctan, 0, 1, range(3, 19, 2)),
        ),
        "tanh": (
            "tanh x = x + x³·P(x²), |x| ≤ 0.1733",
            beyond_x(np.tanh, 0, 0.1733, range(3, 7, 2)),
        ),
        "asinh": (
            "asinh x = x + x³·P(x²), |x| ≤ 3/4",
            beyond_x(np.arcsinh, 0, 0.75, range(3, 15, 2)),
        ),
    }
    parts = [
        "#pragma once\n",
        "// Written by fit_coefficients.py. Each P lists its lowest power first.\n",
        "namespace skerry::fitted {\n",
        *(declare(name, *rest) for name, rest in polynomials.items()),
        erf_pieces(),
        "} // namespace skerry::fitted\n",
    ]
    header = Path(__file__).with_name("Coefficients.h")
    header.write_text("\n".join(parts), encoding="utf-8")
    subprocess.run(["clang-format-22", "-i", header], check=True)


if __name__ == "__main__":
    main()
