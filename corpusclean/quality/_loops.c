/* The quality score's hottest loops. Each has a twin in NumPy, in the module that calls it, which
 * explains the work and is the reference. Every argument is a contiguous array, and the caller
 * gives the results their room. */

#include "../text/module.h"

enum { MARK = 6, UPPER = 8, SYLLABLE = 9, IDEOGRAPH = 11 }; /* text.Kind */
enum { WINDOW = 64, TRIGRAM_BITS = 17, OVERLAP_BITS = 10, WORD_BINS = 32 };
#define INDEX UINT64_C(0xFFFFFFF) /* the low bits of a stem, which are zero */

static inline uint64_t scramble(uint64_t x) {
    x += UINT64_C(0x9E3779B97F4A7C15);
    x = (x ^ x >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    x = (x ^ x >> 27) * UINT64_C(0x94D049BB133111EB);
    return x ^ x >> 31;
}

static inline uint32_t bit_count(uint32_t x) {
    x -= x >> 1 & 0x55555555u;
    x = (x & 0x33333333u) + (x >> 2 & 0x33333333u);
    return ((x + (x >> 4)) & 0x0F0F0F0Fu) * 0x01010101u >> 24;
}

/* In a sparse.SparseTable: the place of a slot's value counting from 1, or 0 if it is empty. */
static inline uint32_t rank(const uint32_t (*directory)[2], uint64_t slot) {
    uint32_t bits = directory[slot >> 5][0] << (~slot & 31);
    return (directory[slot >> 5][1] + bit_count(bits)) & -(bits >> 31);
}

/* The hash of a character with the two before it, or 0 if it is no letter. */
typedef struct { uint32_t last, earlier; } Trigram;

static inline uint32_t next_trigram(Trigram *state, uint32_t code, uint8_t kind, int bits) {
    uint32_t letter = -(uint32_t)(kind >= MARK), hash = (code &= letter) * 0x9E3779B1u;
    hash += state->last * 0x85EBCA77u + state->earlier * 0xC2B2AE3Du;
    state->earlier = state->last & letter;
    state->last = code;
    return (hash & letter) >> (32 - bits);
}

/* A set of one line's stems. A slot holds a word's index plus 1, so those of earlier lines count
 * as empty and need no clearing. It must have room for twice the line's words. */
static inline int64_t *slot_of(int64_t *set, uint64_t mask, const uint64_t *stems, int64_t first,
                               uint64_t stem) {
    uint64_t at = stem >> 28 & mask;
    while (set[at] > first && stems[set[at] - 1] != stem) at = (at + 1) & mask;
    return set + at;
}

static int64_t *new_set(Call *call, const int64_t *sizes, int64_t lines, uint64_t *mask) {
    *mask = 1023;
    for (int64_t line = 0; line < lines; line++)
        while (*mask < 2 * (uint64_t)sizes[line]) *mask = 2 * *mask + 1;
    return zeros(call, (*mask + 1) * sizeof(int64_t));
}

/* Returns how many there are, or 0 for invalid UTF-8. */
static PyObject *characters(Call *call) {
    const Byte *at = ARRAY(0), *end = at + LENGTH(0, Byte);
    const uint32_t *table = ARRAY(1);
    uint32_t *__restrict codes = ARRAY(2), *__restrict folded = ARRAY(4);
    uint8_t *__restrict kinds = ARRAY(3);
    Size count = 0;
    for (; at < end; count++) {
        int32_t code = decode(&at, end);
        if (code < 0) return PyLong_FromLong(0);
        codes[count] = code, kinds[count] = table[code] & 15, folded[count] = table[code] >> 4;
    }
    return PyLong_FromSsize_t(count);
}

static PyObject *distinct_stems(Call *call) {
    const uint8_t *kinds = ARRAY(0);
    const uint32_t *folded = ARRAY(1);
    const int64_t *line_sizes = ARRAY(2), lines = LENGTH(2, int64_t);
    int64_t *counts = ARRAY(3), *starts = ARRAY(4), *sizes = ARRAY(5), words = 0, at = 0;
    uint64_t *stems = ARRAY(6), mask;
    int64_t *set = new_set(call, line_sizes, lines, &mask);
    if (!set) return NULL;
    for (int64_t line = 0; line < lines; line++, at++) {
        int64_t first = words, line_end = at + line_sizes[line];
        while (at < line_end) {
            if (kinds[at] < MARK) { at++; continue; }
            int64_t end = at, eastern = 0;
            for (; kinds[end] >= MARK; end++) eastern |= kinds[end] > UPPER;
            while (at < end) {
                int64_t reach = kinds[at] == IDEOGRAPH ? 1 : kinds[at] == SYLLABLE ? 2 : 4;
                uint64_t stem = 0;
                reach = reach < end - at ? reach : end - at;
                for (int64_t i = 0; i < 4; i++)
                    stem = stem * 0x110003 + folded[i < reach ? at + i : end] * (i < reach);
                stem = scramble(stem) & ~INDEX;
                int64_t *slot = slot_of(set, mask, stems, first, stem);
                if (*slot <= first) {
                    starts[words] = at, sizes[words] = end - at, stems[words] = stem;
                    *slot = ++words;
                }
                if (!eastern) at = end;
                else while (++at < end) {
                    uint8_t kind = kinds[at], before = kinds[at - 1];
                    if (kind > UPPER ? kind != before || kind == IDEOGRAPH
                                     : kind > MARK && before > UPPER) break;
                }
            }
        }
        counts[line] = words - first;
    }
    return PyLong_FromLongLong(words);
}

static PyObject *shared_stems(Call *call) {
    const uint64_t *ours = ARRAY(0), *theirs = ARRAY(2);
    const int64_t *our_counts = ARRAY(1), *their_counts = ARRAY(3);
    uint8_t *our_shared = ARRAY(4), *their_shared = ARRAY(5);
    uint64_t mask;
    int64_t lines = LENGTH(1, int64_t), *set = new_set(call, our_counts, lines, &mask);
    if (!set) return NULL;
    for (int64_t line = 0, our = 0, their = 0; line < lines; line++) {
        int64_t first = our, their_end = their + their_counts[line];
        for (; our < first + our_counts[line]; our++)
            *slot_of(set, mask, ours, first, ours[our]) = our + 1;
        for (; their < their_end; their++) {
            int64_t found = *slot_of(set, mask, ours, first, theirs[their]);
            if (found > first) our_shared[found - 1] = their_shared[their] = 1;
        }
    }
    Py_RETURN_NONE;
}

static PyObject *line_totals(Call *call) {
    const float *values = ARRAY(0);
    const int64_t *counts = ARRAY(1);
    float *totals = ARRAY(2);
    for (int64_t line = 0; line < LENGTH(1, int64_t); line++) {
        double total = 0;
        for (const float *end = values + counts[line]; values < end; values++) total += *values;
        totals[line] = (float)total;
    }
    Py_RETURN_NONE;
}

static PyObject *letters_by_word(Call *call) {
    const uint8_t *kinds = ARRAY(0);
    const uint32_t *folded = ARRAY(1);
    const int64_t *ends = ARRAY(2);
    int32_t *bins = ARRAY(3);
    for (int64_t line = 0, at = 0; line < LENGTH(2, int64_t); line++, bins += WORD_BINS) {
        for (; at <= ends[line]; at++) {
            int64_t start = at;
            while (kinds[at] >= MARK) at++;
            bins[(folded[start] + 7 * (at - start)) % WORD_BINS] += (int32_t)(at - start);
        }
    }
    Py_RETURN_NONE;
}

static PyObject *word_hashes(Call *call) {
    const uint8_t *at = ARRAY(0), *end = at + LENGTH(0, Byte);
    uint64_t *hashes = ARRAY(1);
    int64_t *firsts = ARRAY(2), words = 0;
    for (int opens_line = 1; at < end; opens_line = *at++ == '\n') {
        uint64_t head = 0, tail = 0, size = 0;
        if (opens_line) *firsts++ = words;
        for (; *at > ' '; at++, size++) {
            tail = tail >> 8 | (uint64_t)*at << 56;
            head = size < 8 ? tail : head;
        }
        head >>= size < 8 ? 8 * (8 - size) % 64 : 0;
        hashes[words++] = scramble(size > 8 ? head + scramble(tail + size) : head);
    }
    return PyLong_FromLongLong(words);
}

static PyObject *find(Call *call) {
    const uint64_t *ascending = ARRAY(0), *wanted = ARRAY(1);
    int64_t *rows = ARRAY(2), size = LENGTH(0, uint64_t);
    int bits = 1; /* hashes are even, so their top bits say where to begin */
    while (size >> bits) bits++;
    int shift = 64 - ++bits;
    uint32_t *begin = zeros(call, (((Size)1 << bits) + 1) * sizeof(uint32_t));
    if (!begin) return NULL;
    for (int64_t row = 0; row < size; row++) begin[(ascending[row] >> shift) + 1]++;
    for (size_t top = 0; top < (size_t)1 << bits; top++) begin[top + 1] += begin[top];
    for (int64_t at = 0; at < LENGTH(1, uint64_t); at++) {
        int64_t low = begin[wanted[at] >> shift], span = begin[(wanted[at] >> shift) + 1] - low;
        for (; span > 1; span -= span / 2)
            low += ascending[low + span / 2] <= wanted[at] ? span / 2 : 0;
        rows[at] = span && ascending[low] == wanted[at] ? low : -1;
    }
    Py_RETURN_NONE;
}

static PyObject *strongest_links(Call *call) {
    const uint32_t(*directory)[2] = ARRAY(0), *entries = ARRAY(1);
    const uint64_t *src = ARRAY(2), *tgt = ARRAY(4);
    const int64_t *src_counts = ARRAY(3), *tgt_counts = ARRAY(5);
    uint8_t *src_levels = ARRAY(6), *tgt_levels = ARRAY(7);
    int shift = 59;
    while (LENGTH(0, uint64_t) >> (60 - shift)) shift--;
    for (int64_t line = 0; line < LENGTH(3, int64_t); line++) {
        int64_t words = src_counts[line], available = tgt_counts[line];
        int64_t width = available < WINDOW ? available : WINDOW;
        for (int64_t word = 0; word < words; word++, src++, src_levels++) {
            int64_t start = available > WINDOW ? word * available / words - WINDOW / 2 : 0;
            start = start < 0 ? 0 : start > available - width ? available - width : start;
            int64_t filled[WINDOW + 1], count = 0; /* two passes, as a branch here is a coin toss */
            for (int64_t at = start; at < start + width; at++) {
                uint64_t slot = (*src ^ tgt[at]) >> shift;
                filled[count] = at;
                count += directory[slot >> 5][0] >> (slot & 31) & 1;
            }
            uint8_t best = 0;
            while (count--) {
                int64_t at = filled[count];
                uint64_t key = *src ^ tgt[at];
                uint32_t entry = entries[rank(directory, key >> shift) - 1];
                uint8_t level = (uint8_t)(entry >> 24) * !((entry ^ key) & 0xFFFFFF);
                best = level > best ? level : best;
                tgt_levels[at] = level > tgt_levels[at] ? level : tgt_levels[at];
            }
            *src_levels = best;
        }
        tgt += available, tgt_levels += available;
    }
    Py_RETURN_NONE;
}

static PyObject *running_totals(Call *call) {
    const uint8_t *kinds = ARRAY(0);
    const uint32_t *codes = ARRAY(1), (*directory)[2] = ARRAY(4);
    const int64_t *sizes = ARRAY(2), *tables = ARRAY(3), *values = ARRAY(5);
    int64_t *totals = ARRAY(6), total = *totals++ = 0;
    Trigram state = {0, 0};
    for (int64_t line = 0; line < LENGTH(2, int64_t); line++) {
        const int64_t *table = values + tables[line];
        for (const uint8_t *end = kinds + sizes[line] + 1; kinds < end; kinds++, codes++) {
            uint32_t code = *codes | (uint32_t)(*codes < 128) << 5;
            uint32_t slot = next_trigram(&state, code, *kinds, TRIGRAM_BITS);
            *totals++ = total += table[rank(directory, slot)];
        }
    }
    Py_RETURN_NONE;
}

static PyObject *trigram_sets(Call *call) {
    const uint8_t *kinds = ARRAY(0);
    const uint32_t *folded = ARRAY(1);
    const int64_t *sizes = ARRAY(2);
    uint8_t *set = ARRAY(3);
    Trigram state = {0, 0};
    for (int64_t line = 0; line < LENGTH(2, int64_t); line++, set += 1 << (OVERLAP_BITS - 3)) {
        for (const uint8_t *end = kinds + sizes[line] + 1; kinds < end; kinds++, folded++) {
            uint32_t slot = next_trigram(&state, *folded, *kinds, OVERLAP_BITS);
            set[slot >> 3] |= (uint8_t)(1 << (slot & 7));
        }
        set[0] &= 0xFE;
    }
    Py_RETURN_NONE;
}

#define FUNCTIONS(WITH)                                                                           \
    WITH(characters, "rrwww") WITH(distinct_stems, "rrrwwww") WITH(shared_stems, "rrrrww")        \
    WITH(line_totals, "rrw") WITH(letters_by_word, "rrrw") WITH(word_hashes, "rww")               \
    WITH(find, "rrw") WITH(strongest_links, "rrrrrrww") WITH(running_totals, "rrrrrrw")           \
    WITH(trigram_sets, "rrrw")
MODULE(_loops, FUNCTIONS)
