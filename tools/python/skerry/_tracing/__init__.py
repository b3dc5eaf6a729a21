"""Running a Python function on stand-ins, which builds its IR."""
