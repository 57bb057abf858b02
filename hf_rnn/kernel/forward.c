/* The regularized RNN's forward pass under gates. `core/forward.py` is its reference.
 *
 * Products are of 16-bit whole numbers, which a CPU multiplies twice as fast as floats. Their sums
 * are exact, so a text's result does not depend on the rest of its batch.
 *
 * It needs no C library, allocates nothing, and keeps nothing but `Model.kept`. Every size comes from
 * the array that it describes, and every index that comes from a checkpoint is checked.
 */

#include "vectors.h"

#if defined(_WIN32)
#define EXPORT __declspec(dllexport)
#else
#define EXPORT __attribute__((visibility("default")))
#endif

enum {
    PANEL = 2 * LANES, /* Every width is padded to a multiple of this. */
    TILE_ROWS = 6,     /* With a panel's two vectors, these fill twelve registers. */
    BLOCK = 24,        /* So many texts step together, and so many words pass a layer together. */
    LARGEST = 8191,    /* What the largest entry of a row becomes. */
    WIDEST = 1056,     /* Of a layer's input. Rows at a fixed distance need no address arithmetic. */
    STAND_INS = 4,
    LONGEST_NGRAM = 3,
    SLOTS_EACH = 4, /* In the table that counts a text's n-grams. */
    KEY_BASE = (1 << 21) - 1,
};

/* `weights` is (outputs / PANEL, inputs / 2, PANEL, 2), in multiples of each output's scale. */
typedef struct {
    int64_t inputs, outputs;
    const int16_t *weights;
    const float *scales, *bias;
} Layer;

/* `packing.py` fills this in. The gates' order is input, forget, output and candidate. The first
 * three's weights are halved, since sigmoid(x) = (1 + tanh(x / 2)) / 2. */
typedef struct {
    Layer projection, recurrence[2], energy, feed_forward, classifier;
    const float *energy_weights;
    const void *vectors;
    const int64_t *vote_keys;
    const float *votes;
    /* The projections of the first `kept_words` entries that are met. An entry's `slots` is 0 until
     * then, -1 while a thread writes it, and then its row from 1. The last counts the rows. */
    float *kept;
    int32_t *slots;
    int64_t entries, width, hidden, labels, vote_rows, vote_ngrams, kept_words, skips;
    float step; /* Above zero, `vectors` holds 8-bit multiples of it; else floats. */
    float negative_slope;
} Model;

/* Texts of ascending length, one after another, and where to put what is wanted of them. */
typedef struct {
    int64_t texts, words;
    const int64_t *lengths;
    const int32_t *ids, *vote_ids, *stand_in_ids; /* The last may be null. */
    double *logits;                               /* It starts at zero, and so does `summaries`. */
    float *summaries, *word_logits, *energies;    /* Any of these may be null. */
} Batch;

typedef struct {
    int16_t (*values)[WIDEST];
    float scales[BLOCK];
} Rows;

typedef struct {
    const float **projected;
    float *own_projections, *states, *votes, *cells, *first, *second;
    int32_t *vote_rows, *counters;
    int64_t *keys;
    Rows rows;
} Scratch;

INLINE int64_t least(int64_t left, int64_t right) { return left < right ? left : right; }

/* ---- Layers ---- */

/* If it `rectifies`, it first passes the values through a ReLU, in place. */
INLINE void quantize(Rows *rows, int64_t row, float *values, int64_t width, const int rectifies) {
    Floats tops[2] = {all(1e-20f), all(1e-20f)};
    for (int64_t i = 0; i < width; i += PANEL)
        for (int half = 0; half < 2; half++) {
            Floats *own = &AT(values + i + half * LANES);
            if (rectifies) *own = larger(*own, all(0));
            tops[half] = larger(rectifies ? *own : (Floats)((Ints)*own & INT32_MAX), tops[half]);
        }
    const Floats top = larger(tops[0], tops[1]);
    float largest = 0;
    for (int i = 0; i < LANES; i++) largest = top[i] > largest ? top[i] : largest;
    rows->scales[row] = largest / LARGEST;
    const float factor = LARGEST / largest;
    int16_t *out = rows->values[row];
    for (int64_t i = 0; i < width; i += LANES) store_rounded(out + i, AT(values + i) * factor);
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

/* ---- Words ---- */

/* Each half of a vector goes where one direction's state stands. */
static void add_entry(const Model *model, int64_t id, float share, float *restrict out) {
    const int64_t half = model->width / 2;
    for (int64_t side = 0; side < 2; side++, out += model->hidden) {
        const int64_t start = id * model->width + side * half;
        const int8_t *multiples = model->vectors;
        const float *floats = model->vectors, step = share * model->step;
        if (model->step > 0)
            for (int64_t i = 0; i < half; i++) out[i] += step * multiples[start + i];
        else
            for (int64_t i = 0; i < half; i++) out[i] += share * floats[start + i];
    }
}

static int64_t stand_in_count(const Batch *batch, int64_t word) {
    int64_t count = 0;
    while (batch->stand_in_ids && count < STAND_INS && batch->stand_in_ids[word * STAND_INS + count])
        count++;
    return count;
}

static void add_vector(const Model *model, const Batch *batch, int64_t word, float *out) {
    add_entry(model, batch->ids[word], 1, out);
    for (int64_t i = 0, count = stand_in_count(batch, word); i < count; i++)
        add_entry(model, batch->stand_in_ids[word * STAND_INS + i], 1.f / count, out);
}

static void keep_projection(const Model *model, int64_t id, const float *projection) {
    const int64_t size = model->projection.outputs;
    int32_t *used = model->slots + model->entries, free = 0;
    if (__atomic_load_n(used, __ATOMIC_RELAXED) >= model->kept_words ||
        !__atomic_compare_exchange_n(model->slots + id, &free, -1, 0, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        return;
    const int32_t row = __atomic_fetch_add(used, 1, __ATOMIC_RELAXED);
    if (row >= model->kept_words) return;
    for (int64_t i = 0; i < size; i += LANES) AT(model->kept + row * size + i) = AT(projection + i);
    __atomic_store_n(model->slots + id, row + 1, __ATOMIC_RELEASE);
}

/* Point each of `count` words at what the LSTM's input weights make of it. */
static void project(const Model *model, const Batch *batch, Scratch *scratch, int64_t first,
                    int64_t count) {
    const int64_t width = 2 * model->hidden, size = model->projection.outputs;
    float *next = scratch->own_projections;
    int64_t waiting = 0, ids[BLOCK];
    for (int64_t word = 0; word < count; word++) {
        const int64_t id = stand_in_count(batch, first + word) ? -1 : batch->ids[first + word];
        const int32_t slot = id < 0 ? 0 : __atomic_load_n(model->slots + id, __ATOMIC_ACQUIRE);
        if (slot > 0) {
            scratch->projected[word] = model->kept + (slot - 1) * size;
        } else {
            for (int64_t i = 0; i < width; i += LANES) AT(scratch->first + i) = all(0);
            add_vector(model, batch, first + word, scratch->first);
            quantize(&scratch->rows, waiting, scratch->first, width, 0);
            scratch->projected[word] = next + waiting * size;
            ids[waiting++] = id;
        }
        if (waiting < BLOCK && word + 1 < count) continue;
        apply(&model->projection, &scratch->rows, waiting, next);
        for (int64_t row = 0; row < waiting; row++, next += size)
            if (ids[row] >= 0) keep_projection(model, ids[row], next);
        waiting = 0;
    }
}

/* ---- The LSTM ---- */

/* One direction over up to BLOCK texts. Row 0 is the last and longest, so those that have ended
 * are always the last rows. */
static void recur(const Model *model, Scratch *scratch, const int64_t *lengths, const int64_t *starts,
                  int64_t texts, int64_t direction) {
    const int64_t hidden = model->hidden;
    float *from_state = scratch->first;
    for (int64_t i = 0; i < texts * hidden; i += LANES) AT(scratch->cells + i) = all(0);
    for (int64_t i = 0; i < texts * 4 * hidden; i += LANES) AT(from_state + i) = all(0);
    for (int64_t row = 0; row < texts; row++) scratch->rows.scales[row] = 1.f / LARGEST;
    for (int64_t step = 0, active = texts; step < lengths[texts - 1]; step++) {
        while (lengths[texts - active] <= step) active--;
        if (step) apply(&model->recurrence[direction], &scratch->rows, active, from_state);
        for (int64_t row = 0; row < active; row++) {
            const int64_t text = texts - 1 - row;
            const int64_t word = starts[text] + (direction ? lengths[text] - 1 - step : step);
            const float *from_word = scratch->projected[word] + direction * 4 * hidden;
            float *gates = from_state + row * 4 * hidden, *cell = scratch->cells + row * hidden;
            float *state = scratch->states + (2 * word + direction) * hidden;
            /* The next word's projection is fetched while this one's gates are worked out. */
            const int64_t other = row + 1 < active ? text - 1 : text;
            const float *ahead = scratch->projected[starts[other] + (direction ? lengths[other] - 1 - step : step)];
            for (int64_t i = 0; i < 4 * hidden; i += 16) __builtin_prefetch(ahead + direction * 4 * hidden + i);
            /* In two loops, since short chains of work overlap better than one long one. */
            for (int64_t i = 0; i < 4 * hidden; i += LANES)
                AT(gates + i) = tanh_of(AT(gates + i) + AT(from_word + i));
            for (int64_t i = 0; i < hidden; i += LANES) {
                Floats write = .5f + .5f * AT(gates + i), keep = .5f + .5f * AT(gates + hidden + i);
                AT(cell + i) = keep * AT(cell + i) + write * AT(gates + 3 * hidden + i);
                AT(state + i) = (.5f + .5f * AT(gates + 2 * hidden + i)) * tanh_of(AT(cell + i));
                store_rounded(scratch->rows.values[row] + i, AT(state + i) * (float)LARGEST);
            }
        }
    }
}

/* ---- Votes ---- */

/* Each key's row, or 0. The searches go in step, so that their reads of memory overlap. Keys that are
 * out of order give a wrong row, but one that exists. */
static void search(const Model *model, const int64_t *keys, int32_t *restrict rows, int64_t count) {
    const int64_t *listed = model->vote_keys;
    for (int64_t i = 0; i < count; i++) rows[i] = 0;
    for (int64_t left = model->vote_rows; left > 1; left -= left / 2)
        for (int64_t i = 0; i < count; i++)
            rows[i] += (int32_t)(left / 2) & -(listed[rows[i] + left / 2] <= keys[i]);
    for (int64_t i = 0; i < count; i++) {
        rows[i] &= -(listed[rows[i]] == keys[i] && keys[i]);
        __builtin_prefetch(model->votes + rows[i] * model->labels);
    }
}

/* The counter of a row's uses in one text, from a table of (row, uses). No row is 0. */
static int32_t *uses_of(int32_t *slots, int64_t size, int32_t row) {
    int64_t slot = (((uint64_t)row * 0x9E3779B97F4A7C15u) >> 32) * (uint64_t)size >> 32;
    while (slots[2 * slot] && slots[2 * slot] != row) slot = slot + 1 == size ? 0 : slot + 1;
    slots[2 * slot] = row;
    return slots + 2 * slot + 1;
}

/* For each n-gram that starts at each word of a text: its row, and each of its words' share. */
static void find_votes(const Model *model, Scratch *scratch, const int32_t *ids, int64_t length,
                       int64_t first) {
    const int64_t sizes = model->vote_ngrams, count = length * sizes;
    int32_t *rows = scratch->vote_rows + first * sizes;
    float *shares = scratch->votes + first * sizes;
    for (int64_t word = 0; word < length; word++) {
        uint64_t key = 0;
        for (int64_t n = 0; n < sizes; n++)
            scratch->keys[word * sizes + n] =
                (int64_t)(key = word + n < length ? key * KEY_BASE + (uint64_t)ids[word + n] : 0);
    }
    search(model, scratch->keys, rows, count);
    for (int64_t i = 0; i < 2 * SLOTS_EACH * count; i++) scratch->counters[i] = 0;
    for (int64_t i = 0; i < count; i++) ++*uses_of(scratch->counters, SLOTS_EACH * count, rows[i] + 1);
    for (int64_t word = 0, i = 0; word < length; word++)
        for (int64_t n = 0; n < sizes; n++, i++) {
            const float uses = *uses_of(scratch->counters, SLOTS_EACH * count, rows[i] + 1);
            shares[i] = 1 / ((n + 1) * __builtin_sqrtf(uses));
        }
}

/* Row 0, of the n-grams that are not listed, is zero. */
static void add_votes(const Model *model, const Scratch *scratch, int64_t word, int64_t place,
                      float *restrict logits) {
    for (int64_t n = 0; n < model->vote_ngrams; n++)
        for (int64_t back = 0; back <= least(n, place); back++) {
            const int64_t at = (word - back) * model->vote_ngrams + n;
            const float *votes = model->votes + scratch->vote_rows[at] * model->labels;
            for (int64_t label = 0; label < model->labels; label++)
                logits[label] += scratch->votes[at] * votes[label];
        }
}

/* ---- From states to logits ---- */

/* Up to BLOCK words' energies, their features, and their logits in `scratch->first`. */
static const float *read_states(const Model *model, const Batch *batch, Scratch *scratch,
                                int64_t first, int64_t word, int64_t count, float *energies) {
    const int64_t width = 2 * model->hidden, size = model->classifier.inputs;
    float *features = scratch->states + word * width;
    for (int64_t row = 0; row < count; row++) {
        if (model->skips) add_vector(model, batch, first + word + row, features + row * width);
        quantize(&scratch->rows, row, features + row * width, width, 0);
    }
    for (int64_t i = first + word + count; i < least(first + word + count + BLOCK, batch->words); i++)
        for (int64_t byte = 0; model->step > 0 && byte < model->width; byte += 64)
            __builtin_prefetch((const char *)model->vectors + batch->ids[i] * model->width + byte);
    apply(&model->energy, &scratch->rows, count, scratch->first);
    for (int64_t row = 0; row < count; row++) {
        Floats sum = all(0);
        for (int64_t i = 0; i < model->energy.outputs; i += LANES)
            sum += AT(model->energy_weights + i) * tanh_of(AT(scratch->first + row * model->energy.outputs + i));
        energies[row] = 0;
        for (int i = 0; i < LANES; i++) energies[row] += sum[i];
    }
    if (model->feed_forward.outputs) {
        apply(&model->feed_forward, &scratch->rows, count, features = scratch->second);
        for (int64_t row = 0; row < count; row++) quantize(&scratch->rows, row, features + row * size, size, 1);
    }
    apply(&model->classifier, &scratch->rows, count, scratch->first);
    return features;
}

/* Up to BLOCK texts from `text`, whose words start at `first`. It returns how many words they have. */
static int64_t read_texts(const Model *model, const Batch *batch, Scratch *scratch, int64_t text,
                          int64_t first) {
    const int64_t texts = least(BLOCK, batch->texts - text), *lengths = batch->lengths + text;
    const int64_t size = model->classifier.inputs, labels = model->labels;
    int64_t starts[BLOCK], words = 0;
    for (int64_t own = 0; own < texts; words += lengths[own++]) {
        starts[own] = words;
        find_votes(model, scratch, batch->vote_ids + first + words, lengths[own], words);
    }
    project(model, batch, scratch, first, words);
    recur(model, scratch, lengths, starts, texts, 0);
    recur(model, scratch, lengths, starts, texts, 1);

    for (int64_t block = 0, own = 0; block < words; block += BLOCK) {
        const int64_t count = least(BLOCK, words - block);
        float energies[BLOCK];
        const float *features = read_states(model, batch, scratch, first, block, count, energies);
        for (int64_t row = 0, word = block; row < count; row++, word++) {
            own += word == starts[own] + lengths[own];
            const float gate = .5f + .5f * tanh_of(all(.5f * energies[row]))[0];
            const float scale = 1 / __builtin_sqrtf(lengths[own] + 4.f);
            float *logits = scratch->first + row * model->classifier.outputs;
            for (int64_t i = 0; i < labels; i += LANES)
                AT(logits + i) = gate * larger(AT(logits + i), model->negative_slope * AT(logits + i));
            add_votes(model, scratch, word, word - starts[own], logits);
            for (int64_t i = 0; i < labels; i++) batch->logits[(text + own) * labels + i] += logits[i] *= scale;
            for (int64_t i = 0; batch->word_logits && i < labels; i++)
                batch->word_logits[(first + word) * labels + i] = logits[i];
            if (batch->energies) batch->energies[first + word] = energies[row];
            for (int64_t i = 0; batch->summaries && i < size; i += LANES)
                AT(batch->summaries + (text + own) * size + i) += gate * scale * AT(features + row * size + i);
        }
    }
    return words;
}

/* ---- The library ---- */

static void *take(uintptr_t *next, int64_t bytes) {
    void *start = (void *)((*next + 63) & ~(uintptr_t)63);
    *next = (uintptr_t)start + (uintptr_t)bytes;
    return start;
}

/* It returns the address after the last byte. */
static uintptr_t lay_out(const Model *model, const Batch *batch, Scratch *scratch, uintptr_t next) {
    const int64_t longest = batch->lengths[batch->texts - 1];
    const int64_t words = least(batch->words, BLOCK * longest);
    const int64_t widest = model->projection.outputs + model->energy.outputs +
                           model->classifier.inputs + model->classifier.outputs;
    scratch->projected = take(&next, words * sizeof(float *));
    scratch->states = take(&next, 4 * words * 2 * model->hidden);
    scratch->votes = take(&next, 4 * words * LONGEST_NGRAM);
    scratch->vote_rows = take(&next, 4 * words * LONGEST_NGRAM);
    scratch->keys = take(&next, 8 * longest * LONGEST_NGRAM);
    scratch->counters = take(&next, 8 * SLOTS_EACH * longest * LONGEST_NGRAM);
    scratch->cells = take(&next, 4 * BLOCK * model->hidden);
    scratch->first = take(&next, 4 * BLOCK * widest);
    scratch->second = take(&next, 4 * BLOCK * model->classifier.inputs);
    scratch->rows.values = take(&next, 2 * BLOCK * WIDEST);
    scratch->own_projections = take(&next, 4 * words * model->projection.outputs);
    return next;
}

static int is_sound(const Model *model, const Batch *batch) {
    int64_t words = 0;
    for (int64_t text = 0; text < batch->texts; words += batch->lengths[text++])
        if (batch->lengths[text] < (text ? batch->lengths[text - 1] : 1) || batch->lengths[text] > batch->words - words)
            return 0;
    for (int64_t word = 0; word < batch->words; word++)
        if (batch->ids[word] < 0 || batch->ids[word] >= model->entries) return 0;
    for (int64_t i = 0; batch->stand_in_ids && i < batch->words * STAND_INS; i++)
        if (batch->stand_in_ids[i] < 0 || batch->stand_in_ids[i] >= model->entries) return 0;
    return 2 * model->hidden <= WIDEST && model->classifier.inputs <= WIDEST && batch->texts > 0 && words == batch->words && model->vote_ngrams >= 0 &&
           model->vote_ngrams <= LONGEST_NGRAM && (model->vote_rows > 0 || !model->vote_ngrams);
}

EXPORT int64_t panel(void) { return PANEL; }

/* What `forward` needs; or -1 if a length or an id is out of range, and it must not be called. */
EXPORT int64_t scratch_bytes(const Model *model, const Batch *batch) {
    Scratch scratch;
    return is_sound(model, batch) ? (int64_t)lay_out(model, batch, &scratch, 1) : -1;
}

EXPORT void forward(const Model *model, const Batch *batch, char *memory) {
    Scratch scratch;
    lay_out(model, batch, &scratch, (uintptr_t)memory);
    for (int64_t text = 0, first = 0; text < batch->texts; text += BLOCK)
        first += read_texts(model, batch, &scratch, text, first);
}

/* One layer alone, on `count` rows. */
EXPORT void multiply(const Layer *layer, float *in, int64_t count, float *out) {
    int16_t values[TILE_ROWS * 2][WIDEST];
    Rows rows = {values, {0}};
    for (int64_t first = 0; first < count && layer->inputs <= WIDEST; first += TILE_ROWS * 2) {
        const int64_t own = least(TILE_ROWS * 2, count - first);
        for (int64_t row = 0; row < own; row++)
            quantize(&rows, row, in + (first + row) * layer->inputs, layer->inputs, 0);
        apply(layer, &rows, own, out + first * layer->outputs);
    }
}

/* 1 if this CPU and its operating system have AVX2 and FMA, and 2 with AVX-512 too. */
EXPORT int64_t widest_vectors(void) {
#if defined(__x86_64__)
    uint32_t a, b, c, d, saved;
#define CPUID(leaf) __asm__("cpuid" : "=a"(a), "=b"(b), "=c"(c), "=d"(d) : "a"(leaf), "c"(0))
#define HAS(bits, wanted) (((bits) & (wanted)) == (wanted))
    CPUID(0);
    if (a < 7) return 0;
    CPUID(1);
    if (!HAS(c, 1u << 12 | 1u << 27 | 1u << 28)) return 0; /* FMA, XGETBV and AVX */
    __asm__ volatile("xgetbv" : "=a"(saved), "=d"(d) : "c"(0));
    CPUID(7);
    if (!HAS(saved, 0x6u) || !HAS(b, 1u << 5)) return 0;
    return HAS(saved, 0xE0u) && HAS(b, 1u << 16 | 1u << 30) ? 2 : 1; /* AVX512F and AVX512BW */
#else
    return 0;
#endif
}
