/* The stand-ins of an unknown word of lower-case ASCII letters. `core/stand_ins.py` is the reference. */

#pragma once
#include "strings.h"
#include "words.h"

enum { LONGEST_WORD = 17, LONGEST_LETTER = 4 };

typedef struct {
    Strings words;          /* The entries, and after them any named words that are none. */
    const uint8_t *named;   /* For each, whether the splitting rules mention it. */
    const uint8_t *letters; /* Those that a typo may have dropped or replaced, each padded with zeros. */
    const double *costs;    /* Of each entry. It is null for a model without stand-ins. */
    int64_t entries, letter_count, unknown_id;
    double cheapest, typo_cost, skip_cost;
} Lexicon;

INLINE int32_t entry_named(Lexicon *lexicon, const uint8_t *word, int64_t size) {
    const int32_t index = find(&lexicon->words, word, size);
    return index < lexicon->entries ? index : -1;
}

/* An id of -1 is no entry, and so the highest. */
INLINE int32_t lower_id(int32_t left, int32_t right) { return (uint32_t)left < (uint32_t)right ? left : right; }

/* The entry that is the word with `removed` letters at `place` replaced by `added`. `hash` is that of
 * the letters before `place`. Nearly every respelling has an empty slot, and is never written out. */
INLINE int32_t respelt(Lexicon *lexicon, const uint8_t *word, int size, int place, uint64_t hash, int removed,
                       const uint8_t *added) {
    for (int i = 0; i < LONGEST_LETTER && added[i]; i++) hash = hash_with(hash, added[i]);
    for (int i = place + removed; i < size; i++) hash = hash_with(hash, word[i]);
    if (!lexicon->words.slots[mixed_bits(hash) & ((1u << lexicon->words.slot_bits) - 1)]) return -1;
    uint8_t spelling[LONGEST_WORD + LONGEST_LETTER];
    int length = 0;
    for (int i = 0; i < place; i++) spelling[length++] = word[i];
    for (int i = 0; i < LONGEST_LETTER && added[i]; i++) spelling[length++] = added[i];
    for (int i = place + removed; i < size; i++) spelling[length++] = word[i];
    return entry_named(lexicon, spelling, length);
}

/* The commonest entry that is one typo away, or that is the word without its stretched letters. */
static int32_t correction_of(Lexicon *lexicon, const uint8_t *word, int size) {
    int32_t best = -1;
    for (int place = 0; size >= 3 && place <= size; place++) {
        const uint64_t hash = hash_of(&lexicon->words, word, place);
        if (place < size) best = lower_id(best, respelt(lexicon, word, size, place, hash, 1, (uint8_t[]){0}));
        if (place + 1 < size)
            best = lower_id(best, respelt(lexicon, word, size, place, hash, 2, (uint8_t[]){word[place + 1], word[place], 0}));
        for (int64_t letter = 0; letter < lexicon->letter_count; letter++)
            for (int removed = 0; removed <= (place < size); removed++)
                best = lower_id(best, respelt(lexicon, word, size, place, hash, removed, lexicon->letters + letter * LONGEST_LETTER));
    }
    for (int kept = 1; kept <= 2; kept++) {
        uint8_t spelling[LONGEST_WORD];
        int length = 0;
        for (int start = 0, end = 0; start < size; start = end) {
            while (end < size && word[end] == word[start]) end++;
            for (int i = end - start < 3 ? end - start : kept; i; i--) spelling[length++] = word[start];
        }
        best = lower_id(best, entry_named(lexicon, spelling, length));
    }
    return best;
}

static void find_stand_ins(Lexicon *lexicon, const uint8_t *word, int size, Word *found) {
    const int32_t best = correction_of(lexicon, word, size);
    const double bound = best < 0 ? __builtin_inf() : lexicon->costs[best] + lexicon->typo_cost;
    /* The cheapest way to cover each start of the word: its cost, its last entry or -1, and that one's size. */
    double costs[LONGEST_WORD + 1] = {0};
    int32_t ids[LONGEST_WORD + 1], sizes[LONGEST_WORD + 1];
    for (int end = 1; end <= size; end++) costs[end] = bound;
    for (int start = 0; start < size; start++) {
        if (costs[start] + lexicon->cheapest >= bound) continue;
        if (costs[start] + lexicon->skip_cost <= costs[start + 1])
            costs[start + 1] = costs[start] + lexicon->skip_cost, ids[start + 1] = -1, sizes[start + 1] = 1;
        for (int end = start + 1; end <= size; end++) {
            const int32_t id = entry_named(lexicon, word + start, end - start);
            if (id >= 0 && costs[start] + lexicon->costs[id] < costs[end])
                costs[end] = costs[start] + lexicon->costs[id], ids[end] = id, sizes[end] = end - start;
        }
    }
    int ends[LONGEST_WORD], pieces = 0, longest = 0, count = 0;
    for (int end = costs[size] < bound ? size : 0; end; end -= sizes[end])
        if (ids[end] >= 0) ends[pieces++] = end, longest = sizes[end] > longest ? sizes[end] : longest;
    while (pieces-- && count < STAND_INS)
        if (3 * sizes[ends[pieces]] > longest) found->stand_ins[count++] = ids[ends[pieces]];
    if (costs[size] >= bound && best >= 0) found->stand_ins[count++] = best;
    if (count == 1) found->vote_id = found->stand_ins[0];
}
