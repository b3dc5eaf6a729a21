"""Functions from functions: compiling, differentiating and calling them."""
