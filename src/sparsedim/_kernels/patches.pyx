"""Cutting patches out of an image, and adding them into one."""

cimport numpy as cnp
from cython cimport floating
from libc.string cimport memcpy

from .matrix cimport Matrix, as_matrix, row_of

cnp.import_array()


cdef inline void add_patch(
    const floating* patch, Py_ssize_t height, Py_ssize_t width, double* corner, Py_ssize_t stride
) noexcept nogil:
    cdef Py_ssize_t y, x
    for y in range(height):
        for x in range(width):
            corner[y * stride + x] += patch[y * width + x]


def add_patches(patches, Py_ssize_t height, tops, lefts, image):
    """Add row p of `patches`, `height` lines high, to a float64 image at (tops[p], lefts[p]).

    The image is 2-D: its channels are part of its lines.
    """
    cdef Matrix rows = as_matrix(patches), lines = as_matrix(image)
    cdef cnp.ndarray offsets = (tops * lines.length + lefts).astype("intp", order="C")
    cdef const Py_ssize_t* offset = <Py_ssize_t*>cnp.PyArray_DATA(offsets)
    cdef Py_ssize_t width = rows.length // height, p
    cdef double* corner
    with nogil:
        for p in range(rows.n_rows):
            corner = <double*>lines.data + offset[p]
            if rows.single:
                add_patch(<float*>row_of(&rows, p), height, width, corner, lines.length)
            else:
                add_patch(<double*>row_of(&rows, p), height, width, corner, lines.length)


def cut_patches(cnp.ndarray image not None, tops, lefts, cnp.ndarray patches not None):
    """Fill (n, height, width, c) from an (h, w, c) image of that dtype, with contiguous lines."""
    cdef Py_ssize_t stride = cnp.PyArray_STRIDE(image, 0), height = cnp.PyArray_DIM(patches, 1)
    cdef Py_ssize_t pixel = cnp.PyArray_DIM(image, 2) * cnp.PyArray_ITEMSIZE(image)
    cdef Py_ssize_t line = cnp.PyArray_DIM(patches, 2) * pixel, p, y
    cdef cnp.ndarray offsets = (tops * stride + lefts * pixel).astype("intp", order="C")
    cdef const Py_ssize_t* offset = <Py_ssize_t*>cnp.PyArray_DATA(offsets)
    cdef const char* source = <char*>cnp.PyArray_DATA(image)
    cdef char* out = <char*>cnp.PyArray_DATA(patches)
    with nogil:
        for p in range(cnp.PyArray_DIM(patches, 0)):
            for y in range(height):
                memcpy(out + (p * height + y) * line, source + offset[p] + y * stride, line)
