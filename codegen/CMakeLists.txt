# From loops to machine code, and the library that holds the whole compiler.
