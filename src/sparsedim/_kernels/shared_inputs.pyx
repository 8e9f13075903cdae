"""Σ c² over the pairs of a binary wiring, from a histogram of (K₁, K₂, overlap).

Only pairs that share an input are visited. The others are counted by subtraction.
"""

from libc.stdint cimport int32_t, int64_t

import numpy as np

from .cells cimport Cell, Pair, make_cell, make_pair, respond_to_overlap
from .response cimport ResponseCurve


cdef class BinaryWiring:
    """Cells sorted by degree. A class is the cells of one degree, from class_starts[class] on."""

    cdef ResponseCurve response
    cdef int64_t n_inputs
    cdef const int64_t[::1] cell_starts, input_starts, class_starts
    cdef const int32_t[::1] inputs, cells, classes
    cdef const double[::1] excesses

    def __cinit__(self, ResponseCurve response not None, by_cell, class_starts, excesses):
        by_input = by_cell.tocsc()
        self.response = response
        self.n_inputs = by_cell.shape[1]
        self.cell_starts = by_cell.indptr.astype(np.int64)
        self.inputs = by_cell.indices.astype(np.int32, copy=False)
        self.input_starts = by_input.indptr.astype(np.int64)
        self.cells = by_input.indices.astype(np.int32, copy=False)
        self.class_starts, self.excesses = class_starts, excesses
        class_of = np.repeat(np.arange(len(excesses), dtype=np.int32), np.diff(class_starts))
        self.classes = class_of[by_input.indices]

    cdef Cell cell_of(self, Py_ssize_t group) noexcept nogil:
        cdef int64_t cell = self.class_starts[group]
        cdef int64_t degree = self.cell_starts[cell + 1] - self.cell_starts[cell]
        return make_cell(self.n_inputs, degree, self.excesses[group])

    def sum_squared_responses(self, task):
        """Over pairs of a cell first..end, all of one class, with an earlier cell."""
        cdef Py_ssize_t group, first, end
        group, first, end = task
        cdef int64_t degree = self.cell_of(group).degree
        if (end - first + 1) * (degree + 1) >= 2**31:
            raise ValueError("too many cells for one task")
        cdef int64_t[:, ::1] at_least = np.zeros((degree + 2, group + 1), np.int64)
        cdef int32_t[::1] tallies = np.zeros(end, np.int32)
        cdef double total
        with nogil:
            self.count_overlaps(first, end, &tallies[0], &at_least[0, 0], group + 1)
            total = self.weigh_counts(group, first, end, at_least)
        return total

    cdef void count_overlaps(
        self, int64_t first, int64_t end, int32_t* tallies, int64_t* at_least, int64_t stride
    ) noexcept nogil:
        """at_least[o, class] = the pairs that share o ≥ 1 inputs or more.

        A tally counts up from a base that rises with each cell, so it is never cleared.
        """
        cdef const int32_t* cells = &self.cells[0]
        cdef const int32_t* classes = &self.classes[0]
        cdef int32_t base = 0, tally
        cdef Py_ssize_t cell, synapse, entry
        for cell in range(first, end):
            for synapse in range(self.cell_starts[cell], self.cell_starts[cell + 1]):
                entry = self.input_starts[self.inputs[synapse]]
                while cells[entry] < cell:  # The cell itself ends the scan.
                    tallies[cells[entry]] = tally = max(tallies[cells[entry]], base) + 1
                    at_least[(tally - base) * stride + classes[entry]] += 1
                    entry += 1
            base += <int32_t>(self.cell_starts[cell + 1] - self.cell_starts[cell])

    cdef double weigh_counts(
        self, Py_ssize_t group, int64_t first, int64_t end, int64_t[:, ::1] at_least
    ) noexcept nogil:
        cdef Py_ssize_t other, overlap
        cdef int64_t count, start
        cdef double total = 0
        cdef Pair pair
        for other in range(group + 1):
            pair = make_pair(self.n_inputs, self.cell_of(group), self.cell_of(other))
            start = self.class_starts[other]
            if other < group:
                at_least[0, other] = (end - first) * (self.class_starts[other + 1] - start)
            else:
                at_least[0, other] = (end - first) * (first + end - 1 - 2 * start) // 2
            for overlap in range(pair.second.degree + 1):
                count = at_least[overlap, other] - at_least[overlap + 1, other]
                if count:
                    total += count * respond_to_overlap(&self.response.curve, &pair, overlap) ** 2
        return total
