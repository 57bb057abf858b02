/* A hash table that gives each of some strings of bytes an index. */

#pragma once
#include "vectors.h"

typedef struct {
    uint32_t start, size; /* In `Strings.bytes`. */
    int32_t first, count; /* Its rows in the table of words. The count is -1 until they are known. */
} String;

/* Between calls, the caller makes sure that there is room for whatever the next may add. */
typedef struct {
    uint32_t *slots; /* Some bits of a string's hash, above its index from 1. */
    String *strings;
    uint8_t *bytes; /* Each string, and then a zero. */
    int64_t slot_bits, count, byte_count;
    uint64_t seed;
} Strings;

INLINE uint64_t hash_with(uint64_t hash, uint8_t byte) { return ((hash << 5 | hash >> 59) ^ byte) * 0x517CC1B727220A95u; }

INLINE uint64_t hash_of(const Strings *table, const uint8_t *start, int64_t size) {
    uint64_t hash = table->seed;
    for (int64_t i = 0; i < size; i++) hash = hash_with(hash, start[i]);
    return hash;
}

INLINE uint32_t mixed_bits(uint64_t hash) { return (uint32_t)((hash ^ hash >> 29) * 0x9E3779B97F4A7C15u >> 32); }

/* The string's index. If it is new, that is -1, unless the table `grows`. */
INLINE int32_t index_of(Strings *table, const uint8_t *start, int64_t size, uint64_t hash, const int grows) {
    const uint32_t mask = (1u << table->slot_bits) - 1, mixed = mixed_bits(hash);
    uint32_t slot = mixed & mask;
    for (uint32_t held; (held = table->slots[slot]); slot = (slot + 1) & mask) {
        if ((held ^ mixed) & ~mask) continue;
        const String *string = table->strings + (held & mask) - 1;
        int64_t same = 0;
        while (string->size == size && same < size && table->bytes[string->start + same] == start[same]) same++;
        if (same == size) return (held & mask) - 1;
    }
    if (!grows) return -1;
    table->strings[table->count] = (String){(uint32_t)table->byte_count, (uint32_t)size, 0, -1};
    for (int64_t i = 0; i <= size; i++) table->bytes[table->byte_count++] = i < size ? start[i] : 0;
    table->slots[slot] = (mixed & ~mask) | (uint32_t)++table->count;
    return (int32_t)table->count - 1;
}

INLINE int32_t find(Strings *table, const uint8_t *start, int64_t size) {
    return index_of(table, start, size, hash_of(table, start, size), 0);
}

/* Add strings that each end in a zero. */
EXPORT void add_strings(Strings *table, const uint8_t *next, int64_t count) {
    for (int64_t size; count--; next += size + 1) {
        for (size = 0; next[size];) size++;
        index_of(table, next, size, hash_of(table, next, size), 1);
    }
}
