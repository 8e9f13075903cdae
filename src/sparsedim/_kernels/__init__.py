"""The algorithms, in typed Cython that needs no GIL."""
