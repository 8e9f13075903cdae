"""A dictionary prepared for the kernels."""

from libc.string cimport memcpy, memset

from .matrix cimport (
    Magnitude,
    aligned,
    as_matrix,
    measure,
    new_memory,
    new_vector,
    ops_for,
    row_of,
)
from .primitives cimport padded
from .status cimport NORM_OUT_OF_RANGE, NOT_FINITE, OK, raise_for

cnp.import_array()

# Within these norms, neither an atom times a residual nor a coefficient over a norm overflows.
cdef double LARGEST_NORM = 1e280


cdef Py_ssize_t atoms_bytes(Py_ssize_t n_atoms, Py_ssize_t n_features) noexcept nogil:
    return padded(n_atoms) * (sizeof(double) + n_features * sizeof(float))


cdef Atoms lay_out_atoms(Matrix given, char* memory) noexcept nogil:
    cdef Atoms atoms
    atoms.given, atoms.callbacks = given, NULL
    atoms.n_atoms = given.n_rows
    atoms.n_padded = padded(given.n_rows)
    atoms.n_features = given.length
    atoms.parts = given.parts
    atoms.inverse_norms = <double*>memory
    atoms.unit = <float*>(atoms.inverse_norms + atoms.n_padded)
    memset(
        atoms.unit + atoms.n_atoms * atoms.n_features,
        0,
        (atoms.n_padded - atoms.n_atoms) * atoms.n_features * sizeof(float),
    )
    return atoms


cdef Outcome normalise_atoms(Atoms* atoms, Py_ssize_t first, Py_ssize_t end) noexcept nogil:
    cdef Magnitude size
    cdef double inverse
    cdef Py_ssize_t atom
    for atom in range(first, end):
        if not measure(&atoms.given, atom, &size):
            return Outcome(NOT_FINITE, atom)
        inverse = size.scale / size.norm if size.norm > 0 else 0
        if size.norm > 0 and not 1 / LARGEST_NORM <= inverse <= LARGEST_NORM:
            return Outcome(NORM_OUT_OF_RANGE, atom)
        atoms.inverse_norms[atom] = inverse
        ops_for(&atoms.given).to_float(
            row_of(&atoms.given, atom),
            atoms.n_features,
            inverse,
            atoms.unit + atom * atoms.n_features,
        )
    return Outcome(OK, 0)


cdef class PreparedAtoms:
    """Owns an Atoms, which is ready once `normalise` has covered every row."""

    def __init__(self, cnp.ndarray array not None):
        cdef Matrix given = as_matrix(array)
        self.array = array
        self.memory = new_memory(atoms_bytes(given.n_rows, given.length))
        self.atoms = lay_out_atoms(given, aligned(cnp.PyArray_DATA(self.memory)))

    @staticmethod
    def implicit(callbacks, cnp.ndarray inverse_norms not None, Py_ssize_t n_features, int parts):
        """Atoms that are never stored. The callbacks may correct the float64 `inverse_norms`."""
        cdef PreparedAtoms prepared = PreparedAtoms.__new__(PreparedAtoms)
        prepared.memory, prepared.callbacks = inverse_norms, callbacks
        prepared.atoms.callbacks = <void*>callbacks
        prepared.atoms.inverse_norms = <double*>cnp.PyArray_DATA(inverse_norms)
        prepared.atoms.n_atoms = len(inverse_norms)
        prepared.atoms.n_padded = padded(len(inverse_norms))
        prepared.atoms.n_features, prepared.atoms.parts = n_features * parts, parts
        return prepared

    @property
    def inverse_norms(self):
        cdef cnp.ndarray copy = new_vector(self.atoms.n_atoms, cnp.NPY_DOUBLE)
        memcpy(cnp.PyArray_DATA(copy), self.atoms.inverse_norms, copy.nbytes)
        return copy

    def normalise(self, rows):
        cdef Py_ssize_t first, end
        cdef Outcome outcome
        first, end, _ = rows.indices(self.atoms.n_atoms)
        with nogil:
            outcome = normalise_atoms(&self.atoms, first, end)
        raise_for(outcome, "dictionary", 0)
