/* Linear layers. Their products are of 16-bit whole numbers, which a CPU multiplies twice as fast
 * as floats. The sums are exact, so a text's result does not depend on the rest of its batch. */

#pragma once
#include "vectors.h"

enum {
    PANEL = 2 * LANES, /* A layer's outputs are padded to a multiple of this. */
    TILE_ROWS = 6,     /* With a panel's two vectors, these fill twelve registers. */
    BLOCK = 24,        /* So many texts step together, and so many words pass a layer together. */
    LARGEST = 8191,    /* What the largest entry of a layer's input becomes. */
    WIDEST = 1056,     /* Of a layer's input. Rows at a fixed distance need no address arithmetic. */
};

/* `weights` is (outputs / PANEL, inputs / 2, PANEL, 2), in multiples of each output's scale. */
typedef struct {
    int64_t inputs, outputs;
    const int16_t *weights;
    const float *scales, *bias;
} Layer;

typedef struct {
    int16_t (*values)[WIDEST];
    float scales[BLOCK];
} Rows;

/* Store values as multiples of a step, of which the largest is `most`. It returns the step. */
INLINE float store_multiples(int16_t *out, const float *values, int64_t width, float most) {
    Floats tops[2] = {all(1e-20f), all(1e-20f)};
    for (int64_t i = 0; i < width; i += PANEL)
        for (int half = 0; half < 2; half++)
            tops[half] = larger((Floats)((Ints)AT(values + i + half * LANES) & INT32_MAX), tops[half]);
    const float largest = largest_of(larger(tops[0], tops[1])), factor = most / largest;
    for (int64_t i = 0; i < width; i += LANES) store_rounded(out + i, AT(values + i) * factor);
    return largest / most;
}

INLINE void tile(const Layer *layer, const Rows *rows, int64_t first, const int count,
                 int64_t column, float *out) {
    const int64_t width = layer->inputs;
    const Pairs *weights = (const Pairs *)(layer->weights + column * width);
    int16_t (*values)[WIDEST] = rows->values + first;
    Sums sums[TILE_ROWS][2] = {0};
#pragma GCC unroll 2
    for (int64_t i = 0; i < width; i += 2, weights += 2) {
#pragma GCC unroll 6
        for (int row = 0; row < count; row++) {
            int32_t pair = *(const Pair *)(values[row] + i);
            sums[row][0] = add_products(sums[row][0], weights[0], pair);
            sums[row][1] = add_products(sums[row][1], weights[1], pair);
        }
    }
    const Floats scales[2] = {AT(layer->scales + column), AT(layer->scales + column + LANES)};
    const Floats bias[2] = {AT(layer->bias + column), AT(layer->bias + column + LANES)};
    const int64_t stride = layer->outputs;
#pragma GCC unroll 6
    for (int row = 0; row < count; row++) {
        const float scale = rows->scales[first + row];
        for (int half = 0; half < 2; half++) {
            Floats total = __builtin_convertvector(totals(sums[row][half]), Floats);
            AT(out + (first + row) * stride + column + half * LANES) =
                total * scale * scales[half] + bias[half];
        }
    }
}

/* A panel of weights stays in the fastest cache while all the rows pass it. */
static void apply(const Layer *layer, const Rows *rows, int64_t count, float *out) {
    for (int64_t column = 0; column < layer->outputs; column += PANEL) {
        int64_t row = 0;
        for (; row + TILE_ROWS <= count; row += TILE_ROWS) tile(layer, rows, row, TILE_ROWS, column, out);
        if (row + 3 <= count) tile(layer, rows, row, 3, column, out), row += 3;
        if (row + 2 == count) tile(layer, rows, row, 2, column, out);
        if (row + 1 == count) tile(layer, rows, row, 1, column, out);
    }
}

/* `apply` for up to BLOCK rows of floats, `stride` apart. */
static void apply_to_floats(const Layer *layer, Rows *rows, const float *in, int64_t stride,
                            int64_t count, float *out) {
    for (int64_t row = 0; row < count; row++)
        rows->scales[row] = store_multiples(rows->values[row], in + row * stride, layer->inputs, LARGEST);
    apply(layer, rows, count, out);
}
