/* Reading English runs by their shape, in which each ordinary word is replaced by "qq", "Qq" or "QQ".
 *
 * The splitting rules treat all words alike, but for their case and a few that they name. So Python
 * is asked only how "(Qq)..." is split, and that answer serves "(Whales)..." and "(Sharks)..." too.
 */

#pragma once
#include "stand_ins.h"

enum { LONGEST_SHAPED = 60, FILLER = -1 /* The id that Python gives "qq". */ };

typedef struct {
    uint8_t bytes[LONGEST_SHAPED], lower[LONGEST_SHAPED];
    int size, count;
    struct { int start, size; int32_t id; } words[LONGEST_SHAPED / 2]; /* Those that were replaced. */
} Shape;

INLINE int is_letter(uint8_t byte) { return (uint8_t)((byte | 32) - 'a') < 26; }

/* It is 0 for a run in which more than the shape may matter: one that could be a key, a link, a path
 * or an HTML reference, or that has digits or is not ASCII. */
static int shape_of(Lexicon *lexicon, const uint8_t *run, int64_t size, Shape *shape) {
    int has_dot = 0, has_slash = 0;
    shape->size = shape->count = 0;
    if (size > LONGEST_SHAPED) return 0;
    for (int start = 0, end = 0; start < size; start = end) {
        int capitals = 0;
        for (; end < size && is_letter(run[end]); end++) capitals += run[end] < 'a', shape->lower[end] = run[end] | 32;
        if (end == start) {
            const uint8_t mark = shape->bytes[shape->size++] = run[end++];
            if (mark > '~' || (mark >= '0' && mark <= '9') || mark == '&' || mark == '`' || mark == '\\' || mark == '=') return 0;
            has_dot |= mark == '.', has_slash |= mark == '/';
            continue;
        }
        const int letters = end - start, is_title = capitals == 1 && run[start] < 'a';
        if (letters > LONGEST_WORD || (capitals && capitals < letters && !is_title)) return 0;
        const int32_t index = find(&lexicon->words, shape->lower + start, letters);
        if (letters == 1 || (index >= 0 && lexicon->named[index])) {
            for (int i = start; i < end; i++) shape->bytes[shape->size++] = run[i];
            continue;
        }
        shape->bytes[shape->size++] = capitals ? 'Q' : 'q';
        shape->bytes[shape->size++] = capitals > 1 ? 'Q' : 'q';
        shape->words[shape->count].start = start, shape->words[shape->count].size = letters;
        shape->words[shape->count++].id = index;
    }
    return !(has_dot && has_slash);
}

/* Write the words of the runs from `first` on whose shape has been answered, from row `rows` of the
 * table. New shapes are added. It returns the table's new number of rows. */
EXPORT int64_t read_by_shape(Strings *runs, int64_t first, Strings *shapes, Lexicon *lexicon, Word *table, int64_t rows) {
    for (String *run = runs->strings + first; run < runs->strings + runs->count; run++) {
        Shape shape;
        if (run->count >= 0 || !shape_of(lexicon, runs->bytes + run->start, run->size, &shape)) continue;
        const int32_t index = index_of(shapes, shape.bytes, shape.size, hash_of(shapes, shape.bytes, shape.size), 1);
        const String answer = shapes->strings[index];
        if (answer.count <= 0) continue;
        run->first = (int32_t)rows, run->count = answer.count;
        for (int i = 0, next = 0; i < answer.count; i++, rows++) {
            table[rows] = table[answer.first + i];
            if (table[rows].id != FILLER || next == shape.count) continue;
            const int32_t listed = shape.words[next].id, id = listed < 0 ? (int32_t)lexicon->unknown_id : listed;
            table[rows] = (Word){id, id, {0}};
            if (listed < 0 && lexicon->costs)
                find_stand_ins(lexicon, shape.lower + shape.words[next].start, shape.words[next].size, table + rows);
            next++;
        }
    }
    return rows;
}
