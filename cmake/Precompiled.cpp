// CMake attaches a precompiled header to a target, which needs a source.
