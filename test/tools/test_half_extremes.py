"""The gradient of a maximum finds its winner, wherever fusion rounds a half value."""

import numpy as np
from commands import skerry, write
from numpy.testing import assert_array_equal

PROGRAM = """!Vector = tensor<?xf16>
func.func @main(%x: !Vector, %low: !Vector, %at: tensor<?xi64>) -> !Vector {
  %scaled = skerry.scale(%x, scale = 1.5) : !Vector
  %y = skp.scatter max %low : !Vector into %scaled[%at : tensor<?xi64>] along [0]
      : !Vector -> !Vector
  return %y : !Vector
}"""


def test_a_scatters_maximum():
    np.save("x.npy", np.linspace(1, 2, 50).astype(np.float16))
    np.save("low.npy", np.zeros(2, np.float16))
    np.save("at.npy", np.array([3, 7]))
    skerry("run", write("p.mlir", PROGRAM), "x.npy", "low.npy", "at.npy", "--grad=0", "-o", "out")
    assert_array_equal(np.load("out/result1.npy"), np.full(50, 1.5))
