"""Products of codes with dense rows and with themselves, a slice of the result's rows at a time."""

import numpy as np

from cython cimport floating
from libc.string cimport memset

from .matrix cimport Matrix, aligned, as_matrix, new_memory, ops_for, row_of
from .primitives cimport padded, sd_rows

cnp.import_array()


cdef void add_pairs(
    const Compressed* users, const Compressed* codes, Py_ssize_t atom, floating* out
) noexcept nogil:
    cdef Py_ssize_t use, entry
    for use in range(users.starts[atom], users.starts[atom + 1]):
        for entry in range(codes.starts[users.indices[use]], codes.starts[users.indices[use] + 1]):
            out[codes.indices[entry]] += <floating>(users.values[use] * codes.values[entry])


cdef class SparseRows:
    """The rows of a CSR array, or the columns of a CSC one. Double values are shared."""

    def __cinit__(self, matrix):
        self.starts = np.ascontiguousarray(matrix.indptr, np.intp)
        self.indices = np.ascontiguousarray(matrix.indices, np.int32)
        self.values = np.ascontiguousarray(matrix.data, np.float64)
        self.rows = Compressed(
            <Py_ssize_t*>cnp.PyArray_DATA(self.starts),
            <int32_t*>cnp.PyArray_DATA(self.indices),
            <double*>cnp.PyArray_DATA(self.values),
        )

    def add_product(
        self, cnp.ndarray dense not None, double factor, cnp.ndarray out not None, part
    ):
        """out[part] += factor · self[part] @ dense"""
        cdef Matrix source = as_matrix(dense), target = as_matrix(out)
        cdef cnp.ndarray memory = new_memory(padded(source.length) * sizeof(double))
        cdef double* vector = <double*>aligned(cnp.PyArray_DATA(memory))
        cdef sd_rows terms = sd_rows(source.data, source.length, source.length, NULL, 0)
        cdef sd_rows result = sd_rows(NULL, 0, target.length, NULL, 1)
        cdef Py_ssize_t first, end, row
        first, end, _ = part.indices(target.n_rows)
        with nogil:
            for row in range(first, end):
                terms.index = self.rows.indices + self.rows.starts[row]
                terms.count, result.data = entries_of(&self.rows, row), row_of(&target, row)
                if terms.count > 0:
                    memset(vector, 0, padded(source.length) * sizeof(double))
                    ops_for(&source).subtract(
                        &terms, self.rows.values + self.rows.starts[row], vector
                    )
                    ops_for(&target).add_outer(&result, NULL, &factor, -1, vector)

    def add_sparse_product(self, SparseRows other not None, cnp.ndarray out not None, part):
        """out[part] += self[part] @ other"""
        cdef Matrix target = as_matrix(out)
        cdef Py_ssize_t first, end, row
        first, end, _ = part.indices(target.n_rows)
        with nogil:
            for row in range(first, end):
                if target.single:
                    add_pairs(&self.rows, &other.rows, row, <float*>row_of(&target, row))
                else:
                    add_pairs(&self.rows, &other.rows, row, <double*>row_of(&target, row))
