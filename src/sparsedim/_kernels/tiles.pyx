"""The tile sweep: the inner products of all pairs of rows, a square at a time."""

from cython cimport floating
from libc.string cimport memset

from .blas cimport dot_own_rows, dot_rows
from .matrix cimport as_matrix, ops_for, row_of
from .primitives cimport ceil_div

cnp.import_array()

# Rows are converted this many entries at a time, so that scratch does not grow with their length.
cdef Py_ssize_t DEPTH = 512


cdef Py_ssize_t sweep_bytes(const Sweep* sweep) noexcept nogil:
    cdef Py_ssize_t entries = sweep.side * (sweep.rows.parts * sweep.side + 2 * DEPTH) + 16
    return entries * (4 if sweep.single else 8)


cdef void load_panel(
    const Sweep* sweep,
    Py_ssize_t first,
    Py_ssize_t count,
    Py_ssize_t start,
    Py_ssize_t depth,
    floating* panel,
) noexcept nogil:
    cdef Py_ssize_t offset = start * (4 if sweep.rows.single else 8), row
    cdef const char* source
    for row in range(first, first + count):
        if row >= sweep.rows.n_rows:
            memset(panel, 0, depth * sizeof(floating))
        else:
            source = <const char*>row_of(&sweep.rows, row) + offset
            if floating is float:
                ops_for(&sweep.rows).to_float(source, depth, sweep.scales[row], panel)
            else:
                ops_for(&sweep.rows).to_double(source, depth, sweep.scales[row], panel)
        panel += depth


cdef void multiply(
    const Sweep* sweep, const Tile* tile, floating* real, const int* cancelled
) noexcept nogil:
    """Im(u·v̄) is the real inner product of u and i·v, so complex rows take a second product."""
    cdef Py_ssize_t size = tile.height * tile.width, start = 0, depth, i
    cdef floating* imaginary = real + size
    cdef floating* upper = real + sweep.rows.parts * size
    cdef floating* other = upper + tile.height * DEPTH + 8
    cdef floating keep = 0
    cdef bint symmetric = tile.top == tile.left and sweep.rows.parts == 1
    while start < sweep.rows.length and not (keep and cancelled[0]):
        depth = min(DEPTH, sweep.rows.length - start)
        load_panel(sweep, tile.top, tile.height, start, depth, upper)
        if symmetric:
            dot_own_rows(upper, tile.height, depth, keep, real, tile.width)
        else:
            load_panel(sweep, tile.left, tile.width, start, depth, other)
            dot_rows(upper, tile.height, other, tile.width, depth, 1, keep, real, tile.width)
        if sweep.rows.parts == 2:
            for i in range(tile.width * depth // 2):
                other[2 * i], other[2 * i + 1] = -other[2 * i + 1], other[2 * i]
            dot_rows(upper, tile.height, other, tile.width, depth, 1, keep, imaginary, tile.width)
        start += depth
        keep = 1
    if sweep.rows.parts == 2:
        for i in range(size):
            real[i] = <floating>sqrt(real[i] * real[i] + imaginary[i] * imaginary[i])
    if tile.top == tile.left:
        for i in range(tile.height):
            memset(real + i * tile.width + i, 0, (tile.width - i) * sizeof(floating))


cdef Tile compute_tile(
    const Sweep* sweep,
    Py_ssize_t down,
    Py_ssize_t across,
    char* scratch,
    const int* cancelled,
) noexcept nogil:
    cdef Tile tile
    tile.top, tile.left = down * sweep.side, across * sweep.side
    tile.height = min(sweep.side, padded(sweep.rows.n_rows - tile.top))
    tile.width = min(sweep.side, padded(sweep.rows.n_rows - tile.left))
    tile.entries = scratch
    if sweep.single:
        multiply(sweep, &tile, <float*>scratch, cancelled)
    else:
        multiply(sweep, &tile, <double*>scratch, cancelled)
    return tile


cdef class Tiles:
    """A sweep over rows, each times its scale. Tiles are numbered along the lower triangle."""

    def __cinit__(
        self,
        cnp.ndarray array not None,
        scales,
        bint single=False,
        Py_ssize_t widest=1024,
    ):
        self.array = array
        self.scales = cnp.PyArray_FROM_OTF(scales, cnp.NPY_DOUBLE, cnp.NPY_ARRAY_IN_ARRAY)
        self.sweep.rows = as_matrix(array)
        if self.scales.size != self.sweep.rows.n_rows:
            raise ValueError("there must be one scale for each row")
        self.sweep.scales = <const double*>cnp.PyArray_DATA(self.scales)
        self.sweep.single = single
        self.sweep.side = min(tile_side(self.sweep.rows.n_rows), padded(widest))
        self.workspaces = Workspaces(sweep_bytes(&self.sweep))

    @property
    def side(self):
        return self.sweep.side

    @property
    def n_bands(self):
        return ceil_div(self.sweep.rows.n_rows, self.sweep.side)

    @property
    def n_tiles(self):
        return triangle_size(self.n_bands)

    @property
    def screen_error(self):
        return screen_error(&self.sweep)

    @property
    def tile_work(self):
        cdef double each = self.sweep.rows.length * self.sweep.rows.parts + 50
        return self.sweep.side * self.sweep.side * each * (1 if self.sweep.single else 2)
