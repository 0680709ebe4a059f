/* The quality score's hottest loops. Each has a twin in NumPy, in the module that calls it, which
 * explains the work and is the reference. Every argument is a contiguous array, and the caller
 * gives the results their room. */

#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <stdint.h>
#include <stdlib.h>

enum { MARK = 6, UPPER = 8, SYLLABLE = 9, IDEOGRAPH = 11 }; /* characters.Kind */
enum { WINDOW = 64, TRIGRAM_BITS = 17, OVERLAP_BITS = 10, WORD_BINS = 32, MOST_ARGUMENTS = 8 };
#define INDEX UINT64_C(0xFFFFFFF) /* the low bits of a stem, which are zero */
#define LENGTH(view, type) ((int64_t)((size_t)(view).len / sizeof(type)))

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

static int64_t *new_set(const int64_t *sizes, int64_t lines, uint64_t *mask) {
    *mask = 1023;
    for (int64_t line = 0; line < lines; line++)
        while (*mask < 2 * (uint64_t)sizes[line]) *mask = 2 * *mask + 1;
    return calloc(*mask + 1, sizeof(int64_t));
}

/* Returns how many there are, or 0 for invalid UTF-8 or a character that the table lacks yet. */
static int64_t characters(Py_buffer *in) {
    const uint8_t *at = in[0].buf, *end = at + in[0].len;
    const uint32_t *table = in[1].buf;
    uint32_t *__restrict codes = in[2].buf, *__restrict folded = in[4].buf;
    uint8_t *__restrict kinds = in[3].buf;
    static const uint32_t lowest[] = {0, 0x80, 0x800, 0x10000};
    int64_t count = 0;
    for (; at < end; count++) {
        uint32_t code = *at++;
        if (code > 127) {
            int more = 1 + (code >= 0xE0) + (code >= 0xF0);
            if (code < 0xC2 || code > 0xF4 || end - at < more) return 0;
            code &= 0x3Fu >> more;
            for (int i = 0; i < more; i++, at++) {
                if (*at >> 6 != 2) return 0;
                code = code << 6 | (*at & 0x3Fu);
            }
            if (code < lowest[more] || code > 0x10FFFF) return 0;
        }
        uint32_t entry = table[code];
        if (!entry) return 0;
        codes[count] = code, kinds[count] = entry & 15, folded[count] = entry >> 4;
    }
    return count;
}

static int64_t distinct_stems(Py_buffer *in) {
    const uint8_t *kinds = in[0].buf;
    const uint32_t *folded = in[1].buf;
    const int64_t *line_sizes = in[2].buf, lines = LENGTH(in[2], int64_t);
    int64_t *counts = in[3].buf, *starts = in[4].buf, *sizes = in[5].buf, words = 0, at = 0;
    uint64_t *stems = in[6].buf, mask;
    int64_t *set = new_set(line_sizes, lines, &mask);
    if (!set) return -1;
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
    free(set);
    return words;
}

static int64_t shared_stems(Py_buffer *in) {
    const uint64_t *ours = in[0].buf, *theirs = in[2].buf;
    const int64_t *our_counts = in[1].buf, *their_counts = in[3].buf;
    uint8_t *our_shared = in[4].buf, *their_shared = in[5].buf;
    uint64_t mask;
    int64_t lines = LENGTH(in[1], int64_t), *set = new_set(our_counts, lines, &mask);
    if (!set) return -1;
    for (int64_t line = 0, our = 0, their = 0; line < lines; line++) {
        int64_t first = our, their_end = their + their_counts[line];
        for (; our < first + our_counts[line]; our++)
            *slot_of(set, mask, ours, first, ours[our]) = our + 1;
        for (; their < their_end; their++) {
            int64_t found = *slot_of(set, mask, ours, first, theirs[their]);
            if (found > first) our_shared[found - 1] = their_shared[their] = 1;
        }
    }
    free(set);
    return 0;
}

static int64_t line_totals(Py_buffer *in) {
    const float *values = in[0].buf;
    const int64_t *counts = in[1].buf;
    float *totals = in[2].buf;
    for (int64_t line = 0; line < LENGTH(in[1], int64_t); line++) {
        double total = 0;
        for (const float *end = values + counts[line]; values < end; values++) total += *values;
        totals[line] = (float)total;
    }
    return 0;
}

static int64_t letters_by_word(Py_buffer *in) {
    const uint8_t *kinds = in[0].buf;
    const uint32_t *folded = in[1].buf;
    const int64_t *ends = in[2].buf;
    int32_t *bins = in[3].buf;
    for (int64_t line = 0, at = 0; line < LENGTH(in[2], int64_t); line++, bins += WORD_BINS) {
        for (; at <= ends[line]; at++) {
            int64_t start = at;
            while (kinds[at] >= MARK) at++;
            bins[(folded[start] + 7 * (at - start)) % WORD_BINS] += (int32_t)(at - start);
        }
    }
    return 0;
}

static int64_t word_hashes(Py_buffer *in) {
    const uint8_t *at = in[0].buf, *end = at + in[0].len;
    uint64_t *hashes = in[1].buf;
    int64_t *firsts = in[2].buf, words = 0;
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
    return words;
}

static int64_t find(Py_buffer *in) {
    const uint64_t *ascending = in[0].buf, *wanted = in[1].buf;
    int64_t *rows = in[2].buf, size = LENGTH(in[0], uint64_t);
    int bits = 1; /* hashes are even, so their top bits say where to begin */
    while (size >> bits) bits++;
    int shift = 64 - ++bits;
    uint32_t *begin = calloc(((size_t)1 << bits) + 1, sizeof(uint32_t));
    if (!begin) return -1;
    for (int64_t row = 0; row < size; row++) begin[(ascending[row] >> shift) + 1]++;
    for (size_t top = 0; top < (size_t)1 << bits; top++) begin[top + 1] += begin[top];
    for (int64_t at = 0; at < LENGTH(in[1], uint64_t); at++) {
        int64_t low = begin[wanted[at] >> shift], span = begin[(wanted[at] >> shift) + 1] - low;
        for (; span > 1; span -= span / 2)
            low += ascending[low + span / 2] <= wanted[at] ? span / 2 : 0;
        rows[at] = span && ascending[low] == wanted[at] ? low : -1;
    }
    free(begin);
    return 0;
}

static int64_t strongest_links(Py_buffer *in) {
    const uint32_t(*directory)[2] = in[0].buf, *entries = in[1].buf;
    const uint64_t *src = in[2].buf, *tgt = in[4].buf;
    const int64_t *src_counts = in[3].buf, *tgt_counts = in[5].buf;
    uint8_t *src_levels = in[6].buf, *tgt_levels = in[7].buf;
    int shift = 59;
    while (LENGTH(in[0], uint64_t) >> (60 - shift)) shift--;
    for (int64_t line = 0; line < LENGTH(in[3], int64_t); line++) {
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
    return 0;
}

static int64_t running_totals(Py_buffer *in) {
    const uint8_t *kinds = in[0].buf;
    const uint32_t *codes = in[1].buf, (*directory)[2] = in[4].buf;
    const int64_t *sizes = in[2].buf, *tables = in[3].buf, *values = in[5].buf;
    int64_t *totals = in[6].buf, total = *totals++ = 0;
    Trigram state = {0, 0};
    for (int64_t line = 0; line < LENGTH(in[2], int64_t); line++) {
        const int64_t *table = values + tables[line];
        for (const uint8_t *end = kinds + sizes[line] + 1; kinds < end; kinds++, codes++) {
            uint32_t code = *codes | (uint32_t)(*codes < 128) << 5;
            uint32_t slot = next_trigram(&state, code, *kinds, TRIGRAM_BITS);
            *totals++ = total += table[rank(directory, slot)];
        }
    }
    return 0;
}

static int64_t trigram_sets(Py_buffer *in) {
    const uint8_t *kinds = in[0].buf;
    const uint32_t *folded = in[1].buf;
    const int64_t *sizes = in[2].buf;
    uint8_t *set = in[3].buf;
    Trigram state = {0, 0};
    for (int64_t line = 0; line < LENGTH(in[2], int64_t); line++, set += 1 << (OVERLAP_BITS - 3)) {
        for (const uint8_t *end = kinds + sizes[line] + 1; kinds < end; kinds++, folded++) {
            uint32_t slot = next_trigram(&state, *folded, *kinds, OVERLAP_BITS);
            set[slot >> 3] |= (uint8_t)(1 << (slot & 7));
        }
        set[0] &= 0xFE;
    }
    return 0;
}

static PyObject *call(int64_t (*loop)(Py_buffer *), Py_ssize_t wanted, PyObject *arguments) {
    Py_buffer views[MOST_ARGUMENTS];
    Py_ssize_t held = 0;
    PyObject *result = NULL;
    if (PyTuple_Size(arguments) != wanted)
        return PyErr_Format(PyExc_TypeError, "expected %zd arrays", wanted);
    while (held < wanted && !PyObject_GetBuffer(PyTuple_GetItem(arguments, held), views + held, 0))
        held++;
    if (held == wanted) {
        int64_t number = loop(views);
        result = number < 0 ? PyErr_NoMemory() : PyLong_FromLongLong(number);
    }
    while (held) PyBuffer_Release(views + --held);
    return result;
}

#define LOOPS(EACH)                                                                               \
    EACH(distinct_stems, 7) EACH(shared_stems, 6) EACH(find, 3) EACH(strongest_links, 8)          \
    EACH(running_totals, 7) EACH(trigram_sets, 4) EACH(characters, 5) EACH(line_totals, 3)        \
    EACH(letters_by_word, 4) EACH(word_hashes, 3)
#define WRAPPER(name, arity)                                                                      \
    static PyObject *call_##name(PyObject *Py_UNUSED(self), PyObject *arguments) {                \
        return call(name, arity, arguments);                                                      \
    }
#define METHOD(name, arity) {#name, call_##name, METH_VARARGS, NULL},

LOOPS(WRAPPER)
static PyMethodDef methods[] = {LOOPS(METHOD){NULL, NULL, 0, NULL}};
static PyModuleDef module = {PyModuleDef_HEAD_INIT, .m_name = "_loops", .m_methods = methods};

PyMODINIT_FUNC PyInit__loops(void) { return PyModuleDef_Init(&module); }
