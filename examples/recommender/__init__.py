"""A package, so that a type checker can tell this `train` from the graph networks'."""
