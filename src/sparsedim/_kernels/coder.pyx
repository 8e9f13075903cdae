"""The Python face of the pursuit kernels."""

cimport numpy as cnp
from libc.stdint cimport int32_t, uint8_t

from .atoms cimport PreparedAtoms
from .chunk cimport code_chunk, describe_job
from .codes cimport gather_codes
from .gram cimport Gram
from .matrix cimport Workspaces, aligned, as_matrix, new_vector
from .plan cimport Plan, make_plan
from .state cimport MATCHING_PURSUIT, OMP, ORMP, PENDING, Chunk, Request, Round, Target
from .status cimport Cancel, Outcome, raise_for
from .workspace cimport Arena, workspace_bytes

cnp.import_array()

STOP_NAMES = ("n_nonzero", "max_error", "rel_error", "exact_fit", "no_gain", "max_iter")
cdef dict METHODS = {"matching_pursuit": MATCHING_PURSUIT, "omp": OMP, "ormp": ORMP}


cdef class CodedChunk:
    """The codes of consecutive signals, and how many of those each rule stopped."""

    cdef readonly cnp.ndarray values, indices, counts, stops, errors
    cdef readonly list tally


cdef Target as_target(object errors, double* scalar, Py_ssize_t first_row) except *:
    if errors is None:
        return Target(NULL, 0)
    if isinstance(errors, float):
        scalar[0] = errors
        return Target(scalar, 0)
    return Target(<const double*>cnp.PyArray_DATA(<cnp.ndarray?>errors) + first_row, 1)


cdef class Coder:
    """One call's plan and workspaces. Several threads may code its chunks at once."""

    cdef Round job
    cdef Plan plan
    cdef PreparedAtoms prepared
    cdef object max_error, rel_error
    cdef Workspaces workspaces
    cdef public Gram gram

    def __cinit__(
        self,
        str method,
        PreparedAtoms prepared not None,
        bint reused,
        Py_ssize_t n_signals,
        bint single,
        Py_ssize_t n_nonzero,
        max_error,
        rel_error,
        Py_ssize_t max_iter,
        bint wants_errors,
        use_gram=None,
    ):
        """`use_gram` overrules the cost model, so that tests can reach each source at any size."""
        cdef bint has_target = max_error is not None or rel_error is not None
        cdef Request request = Request(
            METHODS[method], n_nonzero, max_iter, has_target, single, wants_errors
        )
        self.prepared = prepared
        self.max_error, self.rel_error = max_error, rel_error
        self.job = describe_job(request, &prepared.atoms)
        self.plan = make_plan(&request, &prepared.atoms, n_signals, reused)
        if use_gram is not None:
            self.plan.use_gram = use_gram
        self.workspaces = Workspaces(workspace_bytes(self.job, &self.plan))

    @property
    def workspace_bytes(self):
        return self.workspaces.n_bytes

    @property
    def wants_gram(self):
        return self.plan.use_gram

    @property
    def capacity(self):
        return self.plan.capacity

    @property
    def chunk_rows(self):
        return self.plan.chunk_rows

    @property
    def most_work(self):
        return self.plan.most_work

    @property
    def largest_product(self):
        cdef double probes = self.plan.chunk_rows * (2 if self.job.request.method == ORMP else 1)
        return probes * self.job.atoms.n_padded * self.job.atoms.n_features

    def code(self, cnp.ndarray signals not None, Py_ssize_t first_row, Cancel cancel not None):
        cdef CodedChunk coded = CodedChunk.__new__(CodedChunk)
        cdef Round job = self.job
        cdef Chunk chunk
        cdef Outcome outcome
        cdef double max_error, rel_error
        chunk.signals = as_matrix(signals)
        cdef Py_ssize_t n_rows = chunk.signals.n_rows
        if n_rows > self.plan.chunk_rows or chunk.signals.length != job.atoms.n_features:
            raise ValueError("this chunk does not have the planned shape")
        chunk.max_error = as_target(self.max_error, &max_error, first_row)
        chunk.rel_error = as_target(self.rel_error, &rel_error, first_row)
        coded.counts = new_vector(n_rows, cnp.NPY_INT32)
        coded.stops = new_vector(n_rows, cnp.NPY_UINT8)
        chunk.counts = <int32_t*>cnp.PyArray_DATA(coded.counts)
        chunk.stops = <uint8_t*>cnp.PyArray_DATA(coded.stops)
        if job.request.wants_errors:
            coded.errors = new_vector(n_rows, cnp.NPY_DOUBLE)
            chunk.errors = <double*>cnp.PyArray_DATA(coded.errors)
        job.cancelled = &cancel.requested
        if self.plan.use_gram and self.gram is not None:
            job.gram = self.gram.entries

        cdef cnp.ndarray workspace = self.workspaces.borrow()
        cdef Arena arena = Arena(aligned(cnp.PyArray_DATA(workspace)), 0, self.workspaces.n_bytes)
        with nogil:
            outcome = code_chunk(job, &self.plan, &chunk, arena)
        raise_for(outcome, "signals", first_row)
        collect(&chunk, job.request.single, coded)
        self.workspaces.give_back(workspace)
        return coded


cdef int collect(const Chunk* chunk, bint single, CodedChunk coded) except -1:
    cdef Py_ssize_t[<int>PENDING] tally = [0, 0, 0, 0, 0, 0]
    cdef Py_ssize_t row
    coded.indices = new_vector(chunk.n_entries, cnp.NPY_INT32)
    coded.values = new_vector(chunk.n_entries, cnp.NPY_FLOAT if single else cnp.NPY_DOUBLE)
    gather_codes(
        chunk, single, <int*>cnp.PyArray_DATA(coded.indices), cnp.PyArray_DATA(coded.values)
    )
    for row in range(chunk.signals.n_rows):
        tally[chunk.stops[row]] += 1
    coded.tally = tally
    return 0
