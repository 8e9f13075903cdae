/* sd_screen_primitives, compiled once for each ISA. */
#include <stdbool.h>

#include "primitives.h"
#include "vector.h"

/* Eight accumulators cover the latency of two multiply-add units. */
enum { STRIP = 8 };

/* In floats. A large Gram matrix is in main memory, and its rows are read between long loops. */
enum { PREFETCH_DISTANCE = 512 };

typedef enum { RANK_ONLY, SUBTRACT_ROW, PROJECT_ROW, REUSE_ROW } pass_kind;

/* Per lane: the two best keys so far, and the first atom of the panel that holds the best. */
typedef struct {
    vfloat best, second;
    vint panel;
} leaders;

INLINE vfloat magnitude(vfloat v) { return (vfloat)((vint)v & INT32_MAX); }

INLINE void prefetch(const float *from, int count)
{
    UNROLL for (int i = 0; i < count; i += 16)
        __builtin_prefetch(from + i, 0, 2);
}

INLINE float *history_at(const sd_update *update, ptrdiff_t depth, size_t atom)
{
    return update->history + atom / SD_PANEL * update->panel_stride + depth * SD_PANEL +
           atom % SD_PANEL;
}

/* One pass over `width` vectors of atoms, which start at `first` and lie in one panel. */
INLINE void pass_strip(const sd_screen *screen, const sd_update *update, pass_kind kind,
                       bool weighted, ptrdiff_t first, int width, leaders *lead)
{
    vfloat q[STRIP];
    ptrdiff_t offset = (size_t)first % SD_PANEL;
    if (kind != RANK_ONLY) {
        const float *row =
            kind == REUSE_ROW ? history_at(update, update->depth, first) : update->row + first;
        UNROLL for (int v = 0; v < width; v++)
            q[v] = ((const vfloat *)row)[v];
    }
    if (kind == PROJECT_ROW) {
        float *past = history_at(update, 0, first);
        for (ptrdiff_t p = 0; p < update->depth; p++, past += SD_PANEL)
            UNROLL for (int v = 0; v < width; v++)
                q[v] -= update->weights[p] * ((vfloat *)past)[v];
        UNROLL for (int v = 0; v < width; v++)
            ((vfloat *)past)[v] = q[v] *= update->gain;
    }

    vfloat *correlations = (vfloat *)(screen->correlations + first);
    vfloat before = lead->best;
    UNROLL for (int v = 0; v < width; v++) {
        vfloat c = correlations[v];
        if (kind != RANK_ONLY)
            correlations[v] = c -= update->step * q[v];
        vfloat score = c;
        if (weighted) {
            vfloat *remainders = (vfloat *)(screen->remainders + first);
            vfloat n = remainders[v];
            if (kind != RANK_ONLY)
                remainders[v] = n -= q[v] * q[v];
            vfloat most = magnitude(c) + screen->correlation_slack;
            score = most * most / larger(n - screen->remainder_slack, splat(0x1p-100f));
        }
        vint place = lane_numbers() + (int32_t)offset + v * FLOATS;
        vfloat key = (vfloat)(((vint)score & (INT32_MAX - (SD_PANEL - 1))) | place);
        lead->second = larger(lead->second, smaller(lead->best, key));
        lead->best = larger(lead->best, key);
    }
    lead->panel = choose(lead->best > before, (vint){0} + (int32_t)(first - offset), lead->panel);
}

INLINE void pass(const sd_screen *shared_screen, const sd_update *shared_update, pass_kind kind,
                 bool weighted, sd_ranking *ranking)
{
    /* Local copies: the compiler then knows that the pass's stores cannot change them. */
    const sd_screen screen = *shared_screen;
    const sd_update update = kind == RANK_ONLY ? (sd_update){0} : *shared_update;
    leaders lead = {splat(-1), splat(-1), {0}};

    /* Alternate the direction, so that a pass starts on what the last one left in the cache. */
    ptrdiff_t first = screen.n_atoms / (STRIP * FLOATS) * (STRIP * FLOATS);
    bool backwards = kind == PROJECT_ROW && update.depth % 2;
    ptrdiff_t stride = backwards ? -STRIP * FLOATS : STRIP * FLOATS;
    ptrdiff_t at = backwards ? first + stride : 0;
    for (ptrdiff_t left = first; left > 0; left -= STRIP * FLOATS, at += stride) {
        if (kind == PROJECT_ROW && left > PREFETCH_DISTANCE)
            prefetch(update.row + at + (backwards ? -PREFETCH_DISTANCE : PREFETCH_DISTANCE),
                     STRIP * FLOATS);
        pass_strip(&screen, &update, kind, weighted, at, STRIP, &lead);
    }
    UNROLL for (int width = STRIP / 2; width > 0; width /= 2)
        if (width * FLOATS >= SD_PAD && first + width * FLOATS <= screen.n_atoms) {
            pass_strip(&screen, &update, kind, weighted, first, width, &lead);
            first += width * FLOATS;
        }

    vfloat best = spread_largest(lead.best);
    int32_t place = ((vint)best)[0] & (SD_PANEL - 1);
    vint rest = choose(lead.best == best, (vint)lead.second, (vint)lead.best);
    ranking->best = best[0];
    ranking->second = spread_largest((vfloat)rest)[0];
    ranking->atom = lead.panel[place & (FLOATS - 1)] + place;
}

INLINE void rank_by(const sd_screen *screen, const sd_update *update, bool weighted,
                    sd_ranking *ranking)
{
    if (!update)
        pass(screen, update, RANK_ONLY, weighted, ranking);
    else if (!update->history)
        pass(screen, update, SUBTRACT_ROW, weighted, ranking);
    else if (!update->row)
        pass(screen, update, REUSE_ROW, weighted, ranking);
    else
        pass(screen, update, PROJECT_ROW, weighted, ranking);
}

static void rank(const sd_screen *screen, const sd_update *update, sd_ranking *ranking)
{
    if (screen->remainders)
        rank_by(screen, update, true, ranking);
    else
        rank_by(screen, update, false, ranking);
}

/* As many vectors as leave SD_AHEAD accumulators for each in the registers. */
enum { AHEAD_STRIP = FLOATS == 16 ? 4 : 2 };

INLINE void project_strip(const sd_update *updates, ptrdiff_t first, int width)
{
    vfloat q[SD_AHEAD][AHEAD_STRIP] = {0};
    float *past = history_at(updates, 0, first);
    ptrdiff_t depth = updates->depth;
    for (ptrdiff_t p = 0; p < depth; p++, past += SD_PANEL)
        UNROLL for (int v = 0; v < width; v++) {
            vfloat old = ((vfloat *)past)[v];
            KEEP_IN_REGISTER(old);
            UNROLL for (int u = 0; u < SD_AHEAD; u++)
                q[u][v] -= updates[u].weights[p] * old;
        }
    UNROLL for (int u = 0; u < SD_AHEAD; u++, past += SD_PANEL)
        UNROLL for (int v = 0; v < width; v++) {
            q[u][v] += ((const vfloat *)(updates[u].row + first))[v];
            UNROLL for (int earlier = 0; earlier < u; earlier++)
                q[u][v] -= updates[u].weights[depth + earlier] * q[earlier][v];
            ((vfloat *)past)[v] = q[u][v] *= updates[u].gain;
        }
}

static void project_ahead(const sd_update *updates, ptrdiff_t n_atoms)
{
    enum { WIDE = AHEAD_STRIP * FLOATS };
    ptrdiff_t first = 0;
    for (; first + WIDE <= n_atoms; first += WIDE) {
        UNROLL for (int u = 0; u < SD_AHEAD; u++)
            prefetch(updates[u].row + first + PREFETCH_DISTANCE / 4, WIDE);
        project_strip(updates, first, AHEAD_STRIP);
    }
    for (; first < n_atoms; first += FLOATS)
        project_strip(updates, first, 1);
}

static void find_shortlist(const float *correlations, ptrdiff_t n_atoms, int32_t *atoms)
{
    enum { WIDTH = SD_SHORTLIST / FLOATS };
    vfloat best[WIDTH] = {0};
    vint starts[WIDTH] = {0};
    for (int32_t first = 0; first + SD_SHORTLIST <= n_atoms; first += SD_SHORTLIST)
        UNROLL for (int v = 0; v < WIDTH; v++) {
            vfloat score = magnitude(((const vfloat *)(correlations + first))[v]);
            starts[v] = choose(score > best[v], (vint){0} + first, starts[v]);
            best[v] = larger(best[v], score);
        }
    UNROLL for (int v = 0; v < WIDTH; v++)
        ((vint *)atoms)[v] = starts[v] + lane_numbers() + v * FLOATS;
}

/* Row p is stored, zeros included, up to the next multiple of SD_PAD. */
static sd_squared_norms extend_triangle(float *triangle, ptrdiff_t stride, const sd_update *update,
                                        float *coefficients)
{
    ptrdiff_t depth = update->depth, end = (depth | (SD_PAD - 1)) + 1;
    const float *weights = update->weights;
    vfloat row_squares = {0}, coefficient_squares = {0};
    for (ptrdiff_t i = 0; i < end; i += FLOATS) {
        vfloat row = (vfloat)((lane_numbers() == (int32_t)(depth - i)) & (vint)splat(1));
        vfloat other = {0};
        ptrdiff_t p = i;
        for (; p + 1 < depth; p += 2) {
            row -= weights[p] * *(vfloat *)(triangle + p * stride + i);
            other -= weights[p + 1] * *(vfloat *)(triangle + (p + 1) * stride + i);
        }
        if (p < depth)
            row -= weights[p] * *(vfloat *)(triangle + p * stride + i);
        row = (row + other) * update->gain;
        vfloat z = *(vfloat *)(coefficients + i) + update->step * row;
        *(vfloat *)(triangle + depth * stride + i) = row;
        *(vfloat *)(coefficients + i) = z;
        row_squares += row * row;
        coefficient_squares += z * z;
    }
    return (sd_squared_norms){spread_sum(row_squares)[0], spread_sum(coefficient_squares)[0]};
}

static float solve_triangle(const float *triangle, ptrdiff_t stride, ptrdiff_t count,
                            const float *vector, float *out)
{
    vfloat *sum = (vfloat *)out, first = {0};
    const vfloat *x = (const vfloat *)vector;
    /* The first vector of the sum stays in a register: with few rows it is the only one. */
    for (ptrdiff_t p = 0; p < count; p++) {
        const vfloat *row = (const vfloat *)(triangle + p * stride);
        size_t last = (size_t)p / FLOATS;
        vfloat products = row[0] * x[0];
        for (size_t v = 1; v <= last; v++)
            products += row[v] * x[v];
        vfloat weight = spread_sum(products);
        first += weight * row[0];
        if (last && p % FLOATS == 0)
            sum[last] = (vfloat){0};
        for (size_t v = 1; v <= last; v++)
            sum[v] += weight * row[v];
    }
    sum[0] = first;
    vfloat squares = first * first;
    for (ptrdiff_t v = 1; v * FLOATS < count; v++)
        squares += sum[v] * sum[v];
    return spread_sum(squares)[0];
}

static void find_places(const int32_t *keys, ptrdiff_t count, int32_t *places)
{
    for (ptrdiff_t i = 0; i < count; i += FLOATS) {
        vint these = *(const vint *)(keys + i), below = {0};
        for (ptrdiff_t p = 0; p < count; p++)
            below -= these > keys[p];
        *(vint *)(places + i) = below;
    }
}

const sd_screen_primitives JOIN(sd_screen, ISA) = {
    rank, project_ahead, find_shortlist, extend_triangle, solve_triangle, find_places,
};
