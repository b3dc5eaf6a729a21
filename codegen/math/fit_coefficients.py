"""Fits the polynomials of InlineMath.cpp and PortableMath.cpp, and writes Coefficients.h.

Needs NumPy, SciPy, mpmath and clang-format-22. After a change, run the sweep that
docs/accuracy.md describes: the errors printed here leave out rounding.
"""

import subprocess
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import mpmath as mp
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


def declare_wide(
    name: str, meaning: str, p: Callable[[Any], Any], low: float, high: float, terms: int
) -> str:
    """For f64. Interpolation at Chebyshev's points is nearly the best fit."""
    coefficients, error = mp.chebyfit(p, [low, high], terms, error=True)
    numbers = ", ".join(repr(float(x)) for x in reversed(coefficients))
    return (
        f"/// {meaning}; P is within {float(error):.1e}.\n"
        f"inline constexpr double {name}[] = {{{numbers}}};\n"
    )


def wide_polynomials() -> list[str]:
    mp.mp.dps, tiny = 120, 1e-30

    def of_square(p: Callable[[Any], Any]) -> Callable[[Any], Any]:
        return lambda z: p(mp.sqrt(z))

    def odd(name: str, bound: float, terms: int) -> str:
        meaning = f"{name} x = x + x³·P(x²), |x| ≤ {bound}"
        return declare_wide(
            name,
            meaning,
            of_square(lambda x: (getattr(mp, name)(x) - x) / x**3),
            tiny,
            bound**2,
            terms,
        )

    def tail(t: Any) -> Any:
        a = 4 * (1 + t) / (1 - t)
        return (1 + 2 * a) * mp.exp(a * a) * mp.erfc(a) - 1

    return [
        declare_wide(
            "exp",
            "e^x = 1 + x + x²·P(x), |x| ≤ 0.347",
            lambda x: (mp.expm1(x) - x) / x**2,
            -0.347,
            0.34701,
            11,
        ),
        declare_wide(
            "log",
            "2·atanh x = 2x + 2x³/3 + x⁵·P(x²), |x| ≤ 0.1716",
            of_square(lambda x: 2 * (mp.atanh(x) - x - x**3 / 3) / x**5),
            tiny,
            0.1716**2,
            8,
        ),
        odd("sin", 0.79, 7),
        declare_wide(
            "cos",
            "cos x = 1 − x²/2 + x⁴·P(x²), |x| ≤ 0.79",
            of_square(lambda x: (mp.cos(x) - 1 + x**2 / 2) / x**4),
            tiny,
            0.79**2,
            6,
        ),
        odd("asin", 0.5, 13),
        odd("atan", 1, 22),
        declare_wide(
            "erf",
            "erf x = x + x·P(x²), |x| ≤ 1",
            of_square(lambda x: mp.erf(x) / x - 1),
            tiny,
            1,
            13,
        ),
        declare_wide(
            "erfc",
            "(1 + 2x)·e^(x²)·erfc x = 1 + P((x − 4) / (x + 4)), 0 ≤ x ≤ 27.5",
            tail,
            -1,
            0.747,
            23,
        ),
    ]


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
        "namespace wide {\n",
        *wide_polynomials(),
        "} // namespace wide\n",
        "} // namespace skerry::fitted\n",
    ]
    header = Path(__file__).with_name("Coefficients.h")
    header.write_text("\n".join(parts), encoding="utf-8")
    subprocess.run(["clang-format-22", "-i", header], check=True)


if __name__ == "__main__":
    main()
