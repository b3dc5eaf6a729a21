"""A name that the SparseTensors pickled by release 0.1 refer to."""

from ._tensors.patterns import Parts  # noqa: F401
