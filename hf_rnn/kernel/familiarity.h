/* How usual a text is for its model. `core/familiarity.py` is the reference. */

#pragma once
#include "words.h"

enum { STEPS = 400, USUAL_WORDS = 2, SIGNS = 5 };
#define TINY 1e-6f

typedef struct {
    Layer whitening, means; /* The last mean is repeated, to fill its panel. */
    const float *centre, *sizes, *word_signs, *mixing, *offsets, *quantiles;
} Familiarity;

/* With x = m 2^e, log x = e log 2 + 2 atanh((m - 1) / (m + 1)). */
static float logarithm(float x) {
    union { float value; uint32_t bits; } number = {x};
    const int exponent = (int)(number.bits >> 23) - 127;
    number.bits = (number.bits & 0x7FFFFF) | 0x3F800000;
    const float ratio = (number.value - 1) / (number.value + 1), square = ratio * ratio;
    float series = 0;
    for (int power = 11; power > 0; power -= 2) series = series * square + 1.f / power;
    return exponent * .69314718f + 2 * ratio * series;
}

/* The share of the model's own texts that are stranger. */
static float share_above(const float *quantiles, float strangeness) {
    int below = 0;
    for (int i = 0; i <= STEPS; i++) below += quantiles[i] <= strangeness;
    if (!below || below > STEPS) return !below;
    const float low = quantiles[below - 1], high = quantiles[below];
    return 1 - (below - 1 + (strangeness - low) / (high - low)) / STEPS;
}

/* From up to BLOCK summaries to their whitened points, and the points' products with the means. */
static void place(const Familiarity *measure, const float *summaries, int64_t count, Rows *rows,
                  float *centred, float *points, float *dots) {
    const int64_t width = measure->whitening.inputs;
    for (int64_t row = 0; row < count; row++, summaries += width) {
        const float scale = 1 / (__builtin_sqrtf(dot(summaries, summaries, width)) + TINY);
        for (int64_t i = 0; i < width; i += LANES)
            AT(centred + row * width + i) = AT(summaries + i) * scale - AT(measure->centre + i);
    }
    apply_to_floats(&measure->whitening, rows, centred, width, count, points);
    apply_to_floats(&measure->means, rows, points, width, count, dots);
}

static float familiarity_of(const Familiarity *measure, const float *point, const float *dots,
                            const float *logits, int64_t labels, const Word *words, int64_t length) {
    const float size = dot(point, point, measure->whitening.outputs);
    Floats nearness = all(-3e38f), cosine = nearness;
    for (int64_t i = 0; i < measure->means.outputs; i += LANES) {
        Floats norms = size * AT(measure->sizes + i) + TINY;
        for (int lane = 0; lane < LANES; lane++) norms[lane] = __builtin_sqrtf(norms[lane]);
        nearness = larger(nearness, 2 * AT(dots + i) - size - AT(measure->sizes + i));
        cosine = larger(cosine, AT(dots + i) / norms);
    }
    float best = logits[0], total = 0, distance = -largest_of(nearness);
    for (int64_t i = 0; i < labels; i++) total += logits[i], best = logits[i] > best ? logits[i] : best;
    float signs[SIGNS] = {logarithm(distance > TINY ? distance : TINY), -largest_of(cosine), total / labels - best};
    for (int64_t word = 0; word < length; word++)
        for (int i = 0; i < 2; i++) signs[3 + i] += measure->word_signs[2 * words[word].id + i];
    signs[3] /= length + USUAL_WORDS, signs[4] /= length + USUAL_WORDS;
    float mixed[2] = {measure->offsets[0], measure->offsets[1]};
    for (int i = 0; i < 2 * SIGNS; i++) mixed[i % 2] += signs[i / 2] * measure->mixing[i];
    return share_above(measure->quantiles, mixed[0] > mixed[1] ? mixed[0] : mixed[1]);
}
