/* sd_screen_primitives, compiled once for each ISA. */
#include <stdbool.h>

#include "primitives.h"
#include "vector.h"

/* Eight accumulators cover the latency of two multiply-add units. */
enum { STRIP = 8 };

typedef enum { RANK_ONLY, SUBTRACT_ROW, PROJECT_ROW } pass_kind;

/* Per lane: the two best keys so far, and the first atom of the panel that holds the best. */
typedef struct {
    vfloat best, second;
    vint panel;
} leaders;

INLINE vfloat magnitude(vfloat v) { return (vfloat)((vint)v & INT32_MAX); }

/* One pass over `width` vectors of atoms, which start at `first` and lie in one panel. */
INLINE void pass_strip(const sd_screen *screen, const sd_update *update, pass_kind kind,
                       bool weighted, ptrdiff_t first, int width, leaders *lead)
{
    vfloat q[STRIP];
    ptrdiff_t panel = (size_t)first / SD_PANEL, offset = (size_t)first % SD_PANEL;
    if (kind != RANK_ONLY)
        UNROLL for (int v = 0; v < width; v++)
            q[v] = ((const vfloat *)(update->row + first))[v];
    if (kind == PROJECT_ROW) {
        float *past = update->history + panel * update->panel_stride + offset;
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
    for (ptrdiff_t done = 0; done < first; done += STRIP * FLOATS)
        pass_strip(&screen, &update, kind, weighted,
                   backwards ? first - STRIP * FLOATS - done : done, STRIP, &lead);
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
    return (sd_squared_norms){sum_floats(row_squares), sum_floats(coefficient_squares)};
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

const sd_screen_primitives JOIN(sd_screen, ISA) = {rank, extend_triangle, find_places};
