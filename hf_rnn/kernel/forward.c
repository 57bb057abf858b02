/* The regularized RNN's forward pass under gates, in the form that `core/layers.py` describes.
 * `core/forward.py` is its reference.
 *
 * It needs no C library and allocates nothing. Every size comes from the array that it describes,
 * and every index that comes from a checkpoint is checked.
 */

#include "familiarity.h"
#include "runs.h"
#include "shapes.h"
#include "votes.h"

/* Texts step together until they have this many words, so that their terms stay in the cache. */
enum { GROUP_WORDS = 6144, WORDS_AT_ONCE = 4 };

/* `packing.py` fills this in. */
typedef struct {
    Table table;
    Votes votes;
    Familiarity familiarity;
    Layer recurrence[2], from_context;
    const float *energy, *classifier, *bias;
    int64_t hidden, attention, features, labels, linear_labels;
    float negative_slope;
} Model;

/* Texts one after another, and where to put what is wanted of them. */
typedef struct {
    int64_t texts, words, table_rows;
    const int64_t *lengths, *order; /* `order` lists the texts from the shortest to the longest. */
    const Word *table;
    const int32_t *rows; /* Each word's, in `table`. */
    float *logits;
    float *word_logits, *energies, *summaries, *familiarity; /* Any of these may be null. */
} Batch;

/* Up to BLOCK texts, from the shortest, and the memory that reading them needs. */
typedef struct {
    int64_t texts, lengths[BLOCK], starts[BLOCK + 1];
    const int64_t *indices; /* In the batch. */
    int64_t *batch_starts;
    Word *words;
    const Terms **terms;
    Ngram *ngrams;
    int16_t *states;
    int32_t *alike, *counters;
    float *gates, *cells, *context, *features, *summaries, *logits;
    float *inputs, *outputs, *dots; /* Of the layers on words alone, and of those of familiarity. */
    char *spare;
    Rows rows;
} Group;

/* ---- The LSTM ---- */

INLINE void fetch(const int16_t *multiples, int64_t count) {
    for (int64_t i = 0; i < count; i += 32) __builtin_prefetch(multiples + i);
}

/* One direction. Row 0 is the last and longest text, so those that have ended are the last rows. */
static void recur(const Model *model, Group *group, int64_t direction) {
    const int64_t hidden = model->hidden, texts = group->texts, *lengths = group->lengths;
    const int64_t offset = direction * 4 * hidden;
    float *from_state = group->gates;
    clear(group->cells, texts * hidden);
    clear(from_state, texts * 4 * hidden);
    for (int64_t step = 0, active = texts; step < lengths[texts - 1]; step++) {
        while (lengths[texts - active] <= step) active--;
        if (step) apply(&model->recurrence[direction], &group->rows, active, from_state);
        /* In two loops, since short chains of work overlap better than one long one. */
        for (int64_t row = 0, text = texts - 1; row < active; row++, text--) {
            const int64_t word = group->starts[text] + (direction ? lengths[text] - 1 - step : step);
            const Terms *terms = group->terms[word];
            float *gates = from_state + row * 4 * hidden;
            const float scale = terms->step;
            if (step + 1 < lengths[text]) {
                const Terms *ahead = group->terms[word + 1 - 2 * direction];
                __builtin_prefetch(ahead);
                fetch(ahead->multiples + offset, 4 * hidden + 16);
            }
            for (int64_t i = 0; i < 4 * hidden; i += LANES)
                AT(gates + i) = tanh_of(AT(gates + i) + scale * widened(terms->multiples + offset + i));
        }
        for (int64_t row = 0, text = texts - 1; row < active; row++, text--) {
            const int64_t word = group->starts[text] + (direction ? lengths[text] - 1 - step : step);
            float *gates = from_state + row * 4 * hidden, *cell = group->cells + row * hidden;
            int16_t *state = group->states + (2 * word + direction) * hidden, *input = group->rows.values[row];
            for (int64_t i = 0; i < hidden; i += LANES) {
                Floats write = .5f + .5f * AT(gates + i), keep = .5f + .5f * AT(gates + hidden + i);
                Floats read = LARGEST / 2.f + LARGEST / 2.f * AT(gates + 2 * hidden + i);
                Floats held = AT(cell + i) = keep * AT(cell + i) + write * AT(gates + 3 * hidden + i);
                store_rounded(input + i, read * tanh_of(held));
                *(Shorts *)(state + i) = *(Shorts *)(input + i);
            }
        }
    }
}

/* ---- From states to logits ---- */

/* The logits of WORDS_AT_ONCE rows of features, without the bias. They share each read of a weight. */
static void classify(const Model *model, const float *features, float *logits) {
    const int64_t size = model->features;
    for (int64_t label = 0; label < model->labels; label++) {
        Floats sums[WORDS_AT_ONCE] = {0};
        for (int64_t i = 0; i < size; i += LANES)
            for (int row = 0; row < WORDS_AT_ONCE; row++)
                sums[row] += AT(model->classifier + label * size + i) * AT(features + row * size + i);
        for (int row = 0; row < WORDS_AT_ONCE; row++) logits[row * model->labels + label] = sum_of(sums[row]);
    }
}

/* What the context adds to up to BLOCK words, in `group->context`; and their energies and gates. */
static void weigh(const Model *model, Group *group, int64_t first, int64_t count, float *energies, float *gates) {
    const int64_t width = 2 * model->hidden, offset = 8 * model->hidden;
    for (int64_t row = 0; row < count; row++) {
        for (int64_t i = 0; i < width; i += LANES)
            *(Shorts *)(group->rows.values[row] + i) = *(Shorts *)(group->states + (first + row) * width + i);
        __builtin_prefetch(group->terms[first + row]);
        fetch(group->terms[first + row]->multiples + offset, model->attention + model->features + 16);
    }
    apply(&model->from_context, &group->rows, count, group->context);
    for (int64_t row = 0; row < count; row++) {
        const Terms *terms = group->terms[first + row];
        const float *context = group->context + row * model->from_context.outputs;
        Floats sum = all(0);
        for (int64_t i = 0; i < model->attention; i += LANES)
            sum += AT(model->energy + i) * tanh_of(AT(context + i) + terms->step * widened(terms->multiples + offset + i));
        energies[row] = sum_of(sum);
    }
    for (int64_t i = 0; i < count; i += LANES) AT(gates + i) = sigmoid_of(AT(energies + i));
}

/* Add a word's features, times its gate, to `summary`. If `own` is given, it gets them too. */
INLINE void pool(const Model *model, const Terms *terms, const float *context, float gate,
                 float *restrict summary, float *restrict own) {
    const int16_t *multiples = terms->multiples + 8 * model->hidden + model->attention;
    const int64_t seen = model->from_context.outputs - model->attention, size = model->features;
    const Floats floor = all(model->table.floor);
    const float step = terms->feature_step, both = gate * step;
    for (int64_t i = 0; i < seen; i += LANES) {
        const Floats features = larger(AT(context + i) + step * widened(multiples + i), floor);
        AT(summary + i) += gate * features;
        if (own) AT(own + i) = gate * features;
    }
    for (int64_t i = seen; i < size; i += LANES) {
        AT(summary + i) += both * widened(multiples + i);
        if (own) AT(own + i) = both * widened(multiples + i);
    }
}

INLINE float length_scale(int64_t length) { return 1 / __builtin_sqrtf(length + 4.f); }

/* From a word's logits in `logits` to its part of its text's, which it adds to those if they need it. */
static void finish_word(const Model *model, const Batch *batch, const Group *group, int64_t text,
                        int64_t word, float *logits) {
    const int64_t labels = model->labels, index = group->indices[text], start = group->starts[text];
    const float slope = model->negative_slope, scale = length_scale(group->lengths[text]);
    for (int64_t i = 0; i < least(labels, labels - model->linear_labels); i++)
        logits[i] = logits[i] > slope * logits[i] ? logits[i] : slope * logits[i];
    for (int64_t i = 0; slope != 1 && i < labels; i++) batch->logits[index * labels + i] += logits[i];
    if (!batch->word_logits) return;
    add_votes_of_word(&model->votes, group->ngrams + start * model->votes.ngrams, word - start, labels, logits);
    float *out = batch->word_logits + (group->batch_starts[index] + word - start) * labels;
    for (int64_t i = 0; i < labels; i++) out[i] = scale * logits[i];
}

static void summarise(const Model *model, const Batch *batch, Group *group) {
    const int64_t size = model->features, words = group->starts[group->texts];
    const int by_word = batch->word_logits || model->negative_slope != 1;
    for (int64_t block = 0, text = 0; block < words; block += BLOCK) {
        const int64_t count = least(BLOCK, words - block);
        float energies[BLOCK + LANES] = {0}, gates[BLOCK + LANES];
        int64_t owners[BLOCK];
        weigh(model, group, block, count, energies, gates);
        for (int64_t row = 0, word = block; row < count; row++, word++) {
            while (word == group->starts[text + 1]) text++;
            const float *context = group->context + row * model->from_context.outputs + model->attention;
            float *summary = group->summaries + (owners[row] = text) * size;
            if (batch->energies)
                batch->energies[group->batch_starts[group->indices[text]] + word - group->starts[text]] = energies[row];
            if (!by_word) {
                pool(model, group->terms[word], context, gates[row], summary, 0);
                continue;
            }
            const int64_t place = row % WORDS_AT_ONCE;
            pool(model, group->terms[word], context, gates[row], summary, group->features + place * size);
            if (place + 1 < WORDS_AT_ONCE && row + 1 < count) continue;
            classify(model, group->features, group->logits);
            for (int64_t i = 0; i <= place; i++)
                finish_word(model, batch, group, owners[row - place + i], word - place + i, group->logits + i * model->labels);
        }
    }
}

/* The output layer is linear, unless there is a negative slope, and so runs once for a text. */
static void finish_texts(const Model *model, const Batch *batch, Group *group) {
    const int64_t size = model->features, labels = model->labels;
    for (int64_t text = 0; text < group->texts; text++) {
        const int64_t index = group->indices[text], length = group->lengths[text];
        float *logits = batch->logits + index * labels, *summary = group->summaries + text * size;
        if (model->negative_slope == 1 && text % WORDS_AT_ONCE == 0) classify(model, summary, group->logits);
        for (int64_t i = 0; model->negative_slope == 1 && i < labels; i++)
            logits[i] = group->logits[text % WORDS_AT_ONCE * labels + i];
        add_votes_of_text(&model->votes, group->ngrams + group->starts[text] * model->votes.ngrams, length, labels, logits);
        for (int64_t i = 0; i < labels; i++) logits[i] = logits[i] * length_scale(length) + model->bias[i];
        for (int64_t i = 0; i < size; i += LANES) AT(summary + i) *= length_scale(length);
        for (int64_t i = 0; batch->summaries && i < size; i += LANES) AT(batch->summaries + index * size + i) = AT(summary + i);
    }
    if (!batch->familiarity) return;
    const Familiarity *measure = &model->familiarity;
    place(measure, group->summaries, group->texts, &group->rows, group->inputs, group->outputs, group->dots);
    for (int64_t text = 0; text < group->texts; text++) {
        const int64_t index = group->indices[text], length = group->lengths[text];
        batch->familiarity[index] = !length ? 0 : familiarity_of(
            measure, group->outputs + text * size, group->dots + text * measure->means.outputs,
            batch->logits + index * labels, labels, group->words + group->starts[text], length);
    }
}

/* Read as many texts as a group holds, from the one at `position` in the batch's order. */
static void read_group(const Model *model, const Batch *batch, Group *group, int64_t position) {
    int64_t texts = 0, words = 0;
    group->indices = batch->order + position;
    for (; texts < least(BLOCK, batch->texts - position) && words < GROUP_WORDS; texts++) {
        const int64_t index = group->indices[texts], length = group->lengths[texts] = batch->lengths[index];
        const int32_t *rows = batch->rows + group->batch_starts[index];
        for (int64_t i = 0; i < length; i++) group->words[words + i] = batch->table[rows[i]];
        for (int64_t i = 0; i < model->labels; i++) batch->logits[index * model->labels + i] = 0;
        find_ngrams(&model->votes, group->words + words, length, group->ngrams + words * model->votes.ngrams, group->counters);
        group->starts[texts] = words, words += length;
    }
    group->starts[group->texts = texts] = words;
    look_up(&model->table, group->words, words, group->terms, group->alike, group->spare, &group->rows, group->inputs, group->outputs);
    for (int64_t row = 0; row < BLOCK; row++) group->rows.scales[row] = 1.f / LARGEST;
    recur(model, group, 0);
    recur(model, group, 1);
    clear(group->summaries, (texts + WORDS_AT_ONCE - 1) / WORDS_AT_ONCE * WORDS_AT_ONCE * model->features);
    summarise(model, batch, group);
    finish_texts(model, batch, group);
}

/* ---- The library ---- */

static void *take(uintptr_t *next, int64_t bytes) {
    void *start = (void *)((*next + 63) & ~(uintptr_t)63);
    *next = (uintptr_t)start + (uintptr_t)bytes;
    return start;
}

/* It returns the address after the last byte. */
static uintptr_t lay_out(const Model *model, const Batch *batch, Group *group, uintptr_t next) {
    const int64_t longest = batch->lengths[batch->order[batch->texts - 1]];
    const int64_t words = least(batch->words, GROUP_WORDS + longest), size = model->features;
    group->batch_starts = take(&next, 8 * batch->texts);
    group->words = take(&next, words * sizeof(Word));
    group->terms = take(&next, words * sizeof(Terms *));
    group->alike = take(&next, 4 * words);
    group->ngrams = take(&next, words * LONGEST_NGRAM * sizeof(Ngram));
    group->states = take(&next, 2 * words * 2 * model->hidden);
    group->counters = take(&next, 8 * SLOTS_EACH * longest * LONGEST_NGRAM);
    group->cells = take(&next, 4 * BLOCK * model->hidden);
    group->summaries = take(&next, 4 * BLOCK * size);
    group->gates = take(&next, 4 * BLOCK * 4 * model->hidden);
    group->context = take(&next, 4 * BLOCK * model->from_context.outputs);
    group->inputs = take(&next, 4 * BLOCK * (model->table.terms.inputs + size));
    group->outputs = take(&next, 4 * BLOCK * (model->table.terms.inputs + model->table.terms.outputs));
    group->dots = take(&next, 4 * BLOCK * model->familiarity.means.outputs);
    group->features = take(&next, 4 * WORDS_AT_ONCE * size);
    group->logits = take(&next, 4 * WORDS_AT_ONCE * model->labels);
    group->rows.values = take(&next, 2 * BLOCK * WIDEST);
    group->spare = take(&next, words * terms_bytes(&model->table));
    return next;
}

/* `order` is taken to hold each text once. */
static int is_sound(const Model *model, const Batch *batch) {
    int64_t words = 0;
    for (int64_t i = 0, last = 0; i < batch->texts; i++, words += last) {
        const int64_t length = batch->lengths[batch->order[i]];
        if (length < last || (last = length) > batch->words - words) return 0;
    }
    for (int64_t word = 0; word < batch->words; word++)
        if ((uint32_t)batch->rows[word] >= batch->table_rows || !is_in_table(&model->table, batch->table + batch->rows[word]))
            return 0;
    return 2 * model->hidden <= WIDEST && model->features <= WIDEST && model->table.terms.inputs <= WIDEST &&
           batch->texts > 0 && words == batch->words && (uint64_t)model->votes.ngrams <= LONGEST_NGRAM;
}

EXPORT int64_t lanes(void) { return LANES; }

/* What `forward` needs; or -1 if a length or an id is out of range, and it must not be called. */
EXPORT int64_t scratch_bytes(const Model *model, const Batch *batch) {
    Group group;
    return is_sound(model, batch) ? (int64_t)lay_out(model, batch, &group, 1) : -1;
}

EXPORT void forward(const Model *model, const Batch *batch, char *memory) {
    Group group;
    lay_out(model, batch, &group, (uintptr_t)memory);
    clear(group.features, WORDS_AT_ONCE * model->features);
    for (int64_t text = 0, start = 0; text < batch->texts; start += batch->lengths[text++]) group.batch_starts[text] = start;
    for (int64_t position = 0; position < batch->texts; position += group.texts) read_group(model, batch, &group, position);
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
    return HAS(saved, 0xE0u) && HAS(b, 1u << 16 | 1u << 30) && HAS(c, 1u << 11) ? 2 : 1; /* F, BW and VNNI */
#else
    return 0;
#endif
}
