/* Cutting UTF-8 texts into runs of characters between blanks, and remembering each run's words.
 * `reading.py` finds out what the words of a new run are. */

#pragma once
#include "strings.h"

INLINE int is_blank(uint8_t byte) { return byte <= ' ' || byte == 0x7F; }

INLINE int is_space(uint8_t byte) { return (byte >= 9 && byte <= 13) || (byte >= 0x1C && byte <= ' '); }

/* The size of the HTML line break that starts at a "<", or 0. If one may go on with a space beyond
 * ASCII, it is minus the size so far, which is to stay in the run for Python to judge. */
static int64_t line_break(const uint8_t *start, const uint8_t *end) {
    if (end - start < 4 || (start[1] | 32) != 'b' || (start[2] | 32) != 'r') return 0;
    const uint8_t *next = start + 3;
    int is_ascii = 1;
    /* Three spaces take at most nine bytes. */
    for (; next < end && next - start < 12 && (is_space(*next) || *next > 0x7F); next++) is_ascii &= *next < 0x80;
    const int64_t spaces = next - start - 3;
    next += next < end && *next == '/';
    if (next == end || *next != '>') return 0;
    return !is_ascii ? start - next : spaces <= 3 ? next + 1 - start : 0;
}

/* The index of each run of each text. `counts` comes with each text's bytes, and leaves with its runs. */
EXPORT void find_runs(Strings *memo, const uint8_t *next, int64_t *counts, int64_t texts, int32_t *found) {
    for (int64_t text = 0; text < texts; text++) {
        const uint8_t *end = next + counts[text];
        for (counts[text] = 0; next < end;) {
            const uint8_t *start = next;
            uint64_t hash = memo->seed;
            int64_t tag = 0;
            for (const uint8_t *joined = next; next < end; next++) {
                if (next >= joined && is_blank(*next)) break;
                if (*next == '<' && (tag = line_break(next, end)) > 0) break;
                if (tag < 0) joined = next - tag, tag = 0;
                hash = hash_with(hash, *next);
            }
            if (next > start) *found++ = index_of(memo, start, next - start, hash, 1), counts[text]++;
            next += tag > 0 ? tag : next < end;
        }
    }
}

/* The rows of each text's first `most` words. `counts` comes with each text's runs, and leaves with
 * its words. It returns how many there are in all, which is no more than there were characters. */
EXPORT int64_t list_words(const Strings *memo, const int32_t *runs, int64_t *counts, int64_t texts,
                          int64_t most, uint8_t *truncated, int32_t *words) {
    int64_t total = 0;
    for (int64_t text = 0; text < texts; text++) {
        int64_t length = 0;
        for (const int32_t *end = runs + counts[text]; runs < end; runs++) {
            const String run = memo->strings[*runs];
            for (int32_t i = 0; i < run.count; i++, length++)
                if (length < most) words[total + length] = run.first + i;
        }
        truncated[text] |= length > most;
        total += counts[text] = least(length, most);
    }
    return total;
}
