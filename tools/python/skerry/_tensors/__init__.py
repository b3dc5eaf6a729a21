"""Tensors of NumPy, SciPy and the frameworks, to and from the native ones."""
