"""A name that the SparseTensors pickled by release 0.1 refer to."""

from ._tensors.sparse import from_parts as _from_parts  # noqa: F401
