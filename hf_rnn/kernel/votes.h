/* The n-grams' votes. `core/votes.py` is the reference. */

#pragma once
#include "words.h"

enum { LONGEST_NGRAM = 3, SLOTS_EACH = 2, KEY_BASE = (1 << 21) - 1 };

typedef struct {
    const int64_t *keys;
    const float *weights; /* (rows, labels). Row 0, of the n-grams that are not listed, is zero. */
    int32_t *slots;       /* A hash table of the rows, which `index_votes` fills. */
    int64_t rows, size, ngrams;
} Votes;

/* An n-gram of a text. Each of its words gets `share` of its votes. */
typedef struct {
    int64_t key;
    int32_t row;
    float share;
} Ngram;

INLINE int64_t slot_of(uint64_t key, int64_t size) {
    return ((key * 0x9E3779B97F4A7C15u) >> 32) * (uint64_t)size >> 32;
}

/* The slot that holds the key's row, or the empty one where it would go. */
INLINE int32_t *find_slot(const Votes *votes, int64_t key) {
    int64_t slot = slot_of(key, votes->size);
    while (votes->slots[slot] && votes->keys[votes->slots[slot]] != key) slot = slot + 1 == votes->size ? 0 : slot + 1;
    return votes->slots + slot;
}

/* `size` must be more than `rows`. */
EXPORT void index_votes(const Votes *votes) {
    for (int32_t row = 1; row < votes->rows; row++) *find_slot(votes, votes->keys[row]) = row;
}

/* The counter of a row's uses in one text, from a table of (row, uses). */
INLINE int32_t *uses_of(int32_t *counters, int64_t size, int32_t row) {
    int64_t slot = slot_of(row, size);
    while (counters[2 * slot] && counters[2 * slot] != row) slot = slot + 1 == size ? 0 : slot + 1;
    counters[2 * slot] = row;
    return counters + 2 * slot + 1;
}

/* The n-grams that start at each word of a text. Each loop fetches what the next one will read. */
static void find_ngrams(const Votes *votes, const Word *words, int64_t length, Ngram *restrict found,
                        int32_t *restrict counters) {
    const int64_t count = length * votes->ngrams, size = SLOTS_EACH * count;
    for (int64_t word = 0, i = 0; word < length; word++)
        for (uint64_t n = 0, key = 0; n < (uint64_t)votes->ngrams; n++) {
            key = word + (int64_t)n < length ? key * KEY_BASE + (uint64_t)words[word + n].vote_id : 0;
            __builtin_prefetch(votes->slots + slot_of(found[i++].key = key, votes->size));
        }
    for (int64_t i = 0; i < count; i++) __builtin_prefetch(votes->keys + votes->slots[slot_of(found[i].key, votes->size)]);
    for (int64_t i = 0; i < 2 * size; i++) counters[i] = 0;
    for (int64_t i = 0; i < count; i++)
        if ((found[i].row = found[i].key ? *find_slot(votes, found[i].key) : 0)) ++*uses_of(counters, size, found[i].row);
    for (int64_t word = 0, i = 0; word < length; word++)
        for (int64_t n = 1; n <= votes->ngrams; n++, i++)
            found[i].share = found[i].row ? 1 / (n * __builtin_sqrtf(*uses_of(counters, size, found[i].row))) : 0;
}

INLINE void add_ngram(const Votes *votes, const Ngram *ngram, float words, int64_t labels, float *restrict logits) {
    const float *weights = votes->weights + ngram->row * labels, share = words * ngram->share;
    for (int64_t label = 0; label < labels; label++) logits[label] += share * weights[label];
}

static void add_votes_of_text(const Votes *votes, const Ngram *found, int64_t length, int64_t labels, float *logits) {
    for (int64_t word = 0; word < length; word++)
        for (int64_t n = 1; n <= votes->ngrams; n++) add_ngram(votes, found++, n, labels, logits);
}

static void add_votes_of_word(const Votes *votes, const Ngram *found, int64_t word, int64_t labels, float *logits) {
    for (int64_t n = 0; n < votes->ngrams; n++)
        for (int64_t back = 0; back <= least(n, word); back++)
            add_ngram(votes, found + (word - back) * votes->ngrams + n, 1, labels, logits);
}
