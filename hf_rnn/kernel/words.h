/* The table of all that depends on a word alone. A word's row is made when the word is first met. */

#pragma once
#include "layers.h"

enum { STAND_INS = 4, RECENT = 256 };

/* A row of `WordReader.word_table`. */
typedef struct {
    int32_t id, vote_id, stand_ins[STAND_INS];
} Word;

/* What a word adds to each direction's gates, to the attention's units and to the features. */
typedef struct {
    float step, feature_step, unused[6]; /* The features may be far larger than the rest. */
    int16_t multiples[];
} Terms;

typedef struct {
    Layer word_layer, terms; /* The first has no outputs in a model that lacks it. */
    const void *vectors;
    /* The rows of the first `kept_words` entries that are met. An entry's `slots` is 0 until then, -1
     * while a thread writes it, and then its row from 1. The last counts the rows. */
    char *kept;
    int32_t *slots;
    int64_t entries, width, kept_words;
    int64_t zero_entry; /* That of unknown words if its vector is zero, and else -1. */
    /* The terms from the first on are features, and from the second on get nothing from the context. */
    int64_t first_feature, first_alone;
    float step;  /* Above zero, `vectors` holds 8-bit multiples of it; else floats. */
    float floor; /* No feature is lower. */
} Table;

INLINE int64_t terms_bytes(const Table *table) { return sizeof(Terms) + 2 * table->terms.outputs; }

static int is_in_table(const Table *table, const Word *word) {
    int is_in = (uint32_t)word->id < table->entries;
    for (int i = 0; i < STAND_INS; i++) is_in &= (uint32_t)word->stand_ins[i] < table->entries;
    return is_in;
}

static void add_entry(const Table *table, int64_t id, float share, float *restrict out) {
    const int8_t *multiples = table->vectors;
    const float *floats = table->vectors, step = share * table->step;
    const int64_t width = table->width;
    if (table->step > 0)
        for (int64_t i = 0; i < width; i++) out[i] += step * multiples[id * width + i];
    else
        for (int64_t i = 0; i < width; i++) out[i] += share * floats[id * width + i];
}

static void add_vector(const Table *table, const Word *word, float *out) {
    int count = 0;
    while (count < STAND_INS && word->stand_ins[count]) count++;
    add_entry(table, word->id, 1, out);
    for (int i = 0; i < count; i++) add_entry(table, word->stand_ins[i], 1.f / count, out);
}

/* The entry whose vector the word has, or -1 if it has a mean of several. */
INLINE int32_t entry_of(const Table *table, const Word *word) {
    if (!word->stand_ins[0]) return word->id;
    return word->id == table->zero_entry && !word->stand_ins[1] ? word->stand_ins[0] : -1;
}

INLINE int are_alike(const Word *left, const Word *right) {
    int is_same = left->id == right->id;
    for (int i = 0; i < STAND_INS; i++) is_same &= left->stand_ins[i] == right->stand_ins[i];
    return is_same;
}

/* The row that this thread may write for the entry, or -1. */
static int64_t reserved_row(const Table *table, int32_t entry) {
    int32_t *used = table->slots + table->entries, free = 0;
    if (entry < 0 || __atomic_load_n(used, __ATOMIC_RELAXED) >= table->kept_words ||
        !__atomic_compare_exchange_n(table->slots + entry, &free, -1, 0, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        return -1;
    const int32_t row = __atomic_fetch_add(used, 1, __ATOMIC_RELAXED);
    return row < table->kept_words ? row : -1;
}

/* The terms of up to BLOCK words, in `outputs`. */
static void work_out(const Table *table, const Word *words, const int64_t *places, int64_t count,
                     Rows *rows, float *inputs, float *outputs) {
    const Layer *layer = &table->word_layer;
    const int64_t width = table->terms.inputs;
    clear(inputs, count * width);
    for (int64_t row = 0; row < count; row++) add_vector(table, words + places[row], inputs + row * width);
    if (layer->outputs) apply_to_floats(layer, rows, inputs, width, count, outputs);
    for (int64_t row = 0; row < count; row++)
        for (int64_t i = 0; i < layer->outputs; i += LANES)
            AT(inputs + row * width + layer->inputs + i) = larger(AT(outputs + row * layer->outputs + i), all(0));
    apply_to_floats(&table->terms, rows, inputs, width, count, outputs);
}

/* Point `found` at each word's terms. Those that the table does not keep go into `spare`. */
static void look_up(const Table *table, const Word *words, int64_t count, const Terms **found,
                    int32_t *alike, char *spare, Rows *rows, float *inputs, float *outputs) {
    const int64_t bytes = terms_bytes(table), size = table->terms.outputs;
    int64_t waiting = 0, places[BLOCK];
    int32_t recent[RECENT] = {0}; /* Places, from 1, of words that were worked out. A text repeats its names. */
    for (int64_t place = 0; place < count; place++) {
        const Word *word = words + place;
        const int32_t entry = entry_of(table, word);
        const int32_t slot = entry < 0 ? 0 : __atomic_load_n(table->slots + entry, __ATOMIC_ACQUIRE);
        int32_t *earlier = recent + ((uint32_t)word->id + word->stand_ins[0] + word->stand_ins[1]) % RECENT;
        alike[place] = (int32_t)place;
        if (slot > 0) found[place] = (const Terms *)(table->kept + (slot - 1) * bytes);
        else if (*earlier && are_alike(word, words + *earlier - 1)) alike[place] = *earlier - 1;
        else places[waiting++] = place, *earlier = (int32_t)place + 1;
        if (!waiting || (waiting < BLOCK && place + 1 < count)) continue;
        work_out(table, words, places, waiting, rows, inputs, outputs);
        for (int64_t own = 0; own < waiting; own++) {
            const int32_t made = entry_of(table, words + places[own]);
            const int64_t row = reserved_row(table, made);
            Terms *terms = (Terms *)(row < 0 ? spare : table->kept + row * bytes);
            if (row < 0) spare += bytes;
            float *values = outputs + own * size;
            for (int64_t i = table->first_alone; i < size; i += LANES)
                AT(values + i) = larger(AT(values + i), all(table->floor));
            const int64_t cut = table->first_feature;
            terms->step = store_multiples(terms->multiples, values, cut, INT16_MAX);
            terms->feature_step = store_multiples(terms->multiples + cut, values + cut, size - cut, INT16_MAX);
            found[places[own]] = terms;
            if (row >= 0) __atomic_store_n(table->slots + made, (int32_t)row + 1, __ATOMIC_RELEASE);
        }
        waiting = 0;
    }
    for (int64_t place = 0; place < count; place++) found[place] = found[alike[place]];
}
