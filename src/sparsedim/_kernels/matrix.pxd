cimport numpy as cnp

from .primitives cimport cpu, sd_row_primitives


cdef struct Matrix:
    # The caller's contiguous rows, in either precision. `length` counts real numbers: a complex
    # entry has two parts.
    const char* data
    Py_ssize_t n_rows, length
    bint single
    int parts


cdef struct Magnitude:
    # A power of two that brings a row's norm near 1, and the norm of the row times it.
    double scale, norm


cdef class Workspaces:
    cdef readonly Py_ssize_t n_bytes
    cdef list idle

    cdef cnp.ndarray borrow(self)
    cdef int give_back(self, cnp.ndarray memory) except -1


cdef Matrix as_matrix(cnp.ndarray array) except *
cdef bint measure(const Matrix* matrix, Py_ssize_t row, Magnitude* magnitude) noexcept nogil
cdef cnp.ndarray new_vector(Py_ssize_t length, int dtype)
cdef cnp.ndarray new_memory(Py_ssize_t n_bytes)


cdef inline const void* row_of(const Matrix* matrix, Py_ssize_t row) noexcept nogil:
    return matrix.data + row * matrix.length * (4 if matrix.single else 8)


cdef inline const sd_row_primitives* ops_for(const Matrix* matrix) noexcept nogil:
    return cpu.f32 if matrix.single else cpu.f64


cdef inline char* aligned(void* memory) noexcept nogil:
    return <char*>((<size_t>memory + 63) & ~<size_t>63)
