# The programs, each thin over the libraries.
