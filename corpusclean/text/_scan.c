/* The loops over every byte of a corpus. Each has a twin in NumPy, which is the reference.
 *
 * What a character is (a space, a letter) is not known here: Python passes tables. The vectors are
 * those of GCC and Clang, which become SSE2 on x86 and NEON on Arm. With another compiler or byte
 * order the build fails, and the package is installed without this module.
 */
#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "the first of eight bytes is taken to be the lowest"
#endif

typedef uint8_t Byte;
typedef Py_ssize_t Size;
typedef Byte Vector __attribute__((vector_size(16)));
typedef int8_t SignedVector __attribute__((vector_size(16)));

#define WIDTH 16
#define STRETCH (255 * WIDTH) /* so many bytes can be counted before a lane overflows */
#define EACH(byte) (0x0101010101010101u * (byte))
#define WHERE(comparison) ((Vector)(comparison)) /* 255 in the lanes where it holds */
/* By a signed comparison, as SSE2 has no other. */
#define BETWEEN(bytes, low, high) \
    WHERE((SignedVector)((bytes) + (Byte)(128 - (low))) < (int8_t)((high) - (low) - 127))

/* A character's kind, as in characters.py. */
enum { SIXTHS = 7, SPACE = 8, REMOVED = 16, INVISIBLE = 32 };
#define CODE_POINTS 0x110000

/* ---- Bytes and characters ---- */

/* Zeros stand for what lies past `limit`. */
static inline Vector load(const Byte *at, const Byte *limit) {
    Vector bytes;
    if (__builtin_expect(limit - at >= WIDTH, 1)) {
        memcpy(&bytes, at, WIDTH);
    } else {
        Byte padded[WIDTH] = {0};
        memcpy(padded, at, limit - at);
        memcpy(&bytes, padded, WIDTH);
    }
    return bytes;
}

static inline Vector first_lanes(Size count) {
    static const uint64_t ramp[4] = {UINT64_MAX, UINT64_MAX, 0, 0};
    Vector lanes;
    memcpy(&lanes, (const Byte *)ramp + WIDTH - count, WIDTH);
    return lanes;
}

/* How many lanes come before the first that is set. */
static inline Size clear_lanes(Vector lanes) {
    uint64_t half[2];
    memcpy(half, &lanes, WIDTH);
    if (half[0]) return __builtin_ctzll(half[0]) / 8;
    return half[1] ? 8 + __builtin_ctzll(half[1]) / 8 : WIDTH;
}

static inline bool any(Vector lanes) {
    uint64_t half[2];
    memcpy(half, &lanes, WIDTH);
    return half[0] | half[1];
}

static inline Size sum(Vector lanes) {
    const uint64_t even = 0x00FF00FF00FF00FF;
    uint64_t half[2];
    memcpy(half, &lanes, WIDTH);
    uint64_t pairs = (half[0] & even) + (half[0] >> 8 & even);
    pairs += (half[1] & even) + (half[1] >> 8 & even);
    return pairs * 0x0001000100010001 >> 48;
}

#define CONTINUES(byte) (((byte) & 0xC0) == 0x80)
#define IS_SURROGATE(code) ((code) >> 11 == 0xD800 >> 11)

/* The code point at `*at`, which moves past it; or -1 and one byte on, if it is not UTF-8. */
static inline int32_t decode(const Byte **at, const Byte *end) {
    const Byte *b = (*at)++;
    if (b[0] < 0x80) return b[0];
    if (b[0] < 0xC2 || end - b < 2 || !CONTINUES(b[1])) return -1;
    if (b[0] < 0xE0) return *at += 1, (b[0] & 31) << 6 | (b[1] & 63);
    if (end - b < 3 || !CONTINUES(b[2])) return -1;
    int32_t code = (b[0] & 15) << 12 | (b[1] & 63) << 6 | (b[2] & 63);
    if (b[0] < 0xF0) return code < 0x800 || IS_SURROGATE(code) ? -1 : (*at += 2, code);
    if (b[0] > 0xF4 || end - b < 4 || !CONTINUES(b[3])) return -1;
    code = code << 6 | (b[3] & 63);
    return code < 0x10000 || code >= CODE_POINTS ? -1 : (*at += 3, code);
}

/* Usual text is printable ASCII and well-formed characters from U+00C0 to U+07FF, with single
 * spaces. None of it needs looking up. `next` is the same bytes, from one further on. */
static inline Vector unusual(Vector here, Vector next) {
    Vector lead = BETWEEN(here, 0xC3, 0xDF);
    Vector known = lead | BETWEEN(here, ' ', '~') | BETWEEN(here, 0x80, 0xBF);
    return ~known | (lead ^ BETWEEN(next, 0x80, 0xBF)) | (WHERE(here == ' ') & WHERE(next == ' '));
}

/* How many bytes at `at` are whole, usual characters: up to a vector's, or 0 if too few to pay. */
static inline Size usual_run(const Byte *at, const Byte *limit) {
    if (at[0] >= 0xE0 || limit - at < 2 || at[1] >= 0xE0 || CONTINUES(at[0])) return 0;
    Size size = clear_lanes(unusual(load(at, limit), load(at + 1, limit)));
    return size - (size == WIDTH && at[WIDTH - 1] >= 0xC0);
}

/* ---- Arguments and results ---- */

/* Python makes the arrays, so these checks only keep a mistake there from corrupting memory. */
static PyObject *misfit(void) {
    PyErr_SetString(PyExc_ValueError, "the offsets or the table do not fit the text");
    return NULL;
}

static void release(Py_buffer *buffer) { PyBuffer_Release(buffer); }
#define BUFFER(name) Py_buffer name __attribute__((cleanup(release))) = {0}
#define BYTES(object) ((Byte *)PyBytes_AS_STRING(object))

/* ---- Line ends ---- */

static Size line_feeds(const Byte *at, Size size) {
    Size count = 0, done = 0;
    while (size - done >= WIDTH) {
        Vector counts = {0}, bytes;
#pragma GCC unroll 4
        for (Size stop = Py_MIN(size - WIDTH + 1, done + STRETCH); done < stop; done += WIDTH) {
            memcpy(&bytes, at + done, WIDTH);
            counts -= WHERE(bytes == '\n');
        }
        count += sum(counts);
    }
    while (done < size) count += at[done++] == '\n';
    return count;
}

static PyObject *count_lines(PyObject *Py_UNUSED(module), PyObject *args) {
    BUFFER(data);
    if (!PyArg_ParseTuple(args, "y*", &data)) return NULL;
    return PyLong_FromSsize_t(line_feeds(data.buf, data.len));
}

static PyObject *size_of_lines(PyObject *Py_UNUSED(module), PyObject *args) {
    BUFFER(data);
    Size count, size = 0, found;
    if (!PyArg_ParseTuple(args, "y*n", &data, &count)) return NULL;
    const Byte *text = data.buf;
    while (data.len - size > STRETCH && (found = line_feeds(text + size, STRETCH)) < count)
        size += STRETCH, count -= found;
    while (count > 0 && size < data.len) count -= text[size++] == '\n';
    return PyLong_FromSsize_t(size);
}

static PyObject *line_ends(PyObject *Py_UNUSED(module), PyObject *args) {
    BUFFER(data);
    if (!PyArg_ParseTuple(args, "y*", &data)) return NULL;
    const Byte *text = data.buf, *at = text;
    Size count = line_feeds(text, data.len);
    PyObject *result = PyByteArray_FromStringAndSize(NULL, count * sizeof(int64_t));
    if (!result) return NULL;
    int64_t *ends = (int64_t *)PyByteArray_AS_STRING(result);
    for (Size row = 0; row < count; row++, at++) {
        at = memchr(at, '\n', text + data.len - at);
        ends[row] = at - text;
    }
    return result;
}

/* ---- The survey: all that the default stages ask about a line ---- */

typedef struct {
    Size spaces, sixths;
    int8_t control;
    Byte kinds; /* of all its characters but single spaces */
    bool invalid;
} Line;

/* Passes over usual text, of which only the spaces count. A line's LF is not usual. */
static inline const Byte *skim(const Byte *at, const Byte *limit, Line *line) {
    Vector spaces = {0};
    for (int steps = 1;; at += WIDTH) {
        Vector here = load(at, limit), odd = unusual(here, load(at + 1, limit));
        if (any(odd)) {
            Size size = clear_lanes(odd);
            line->spaces += sum(spaces - (first_lanes(size) & WHERE(here == ' ')));
            return at + size;
        }
        spaces -= WHERE(here == ' ');
        if (++steps == 255) line->spaces += sum(spaces), spaces = (Vector){0}, steps = 1;
    }
}

/* Passes over one character that is not usual, or over a run of Asia's three-byte ones. */
static inline const Byte *examine(const Byte *at, const Byte *limit, const Byte *kinds,
                                  Line *line) {
    const Byte *start = at;
    for (uint32_t four; limit - at > 4; at += 3) {
        memcpy(&four, at, 4);
        uint32_t code = (four & 15) << 12 | (four >> 2 & 0xFC0) | (four >> 16 & 63);
        if ((four & 0xC0C0F0) != 0x8080E0 || code < 0x800 || IS_SURROGATE(code)) break;
        line->kinds |= kinds[code];
        line->sixths += kinds[code] & SIXTHS;
        if (at[3] == ' ' && at[4] >= 0xE0) line->spaces++, at++;
    }
    if (at > start) return at;
    int32_t code = decode(&at, limit);
    if (code < 0) {
        line->invalid = true;
    } else if (code != ' ' || *at == ' ') {
        line->kinds |= kinds[code];
        line->sixths += kinds[code] & SIXTHS;
        if ((code < ' ' || code == 0x7F) && line->control < 0) line->control = code;
    }
    line->spaces += code == ' ';
    return at;
}

/* Passes over a line, up to its LF. There must be one before `limit`. */
static inline const Byte *survey_line(const Byte *at, const Byte *limit, const Byte *kinds,
                                      Line *line) {
    const Byte *start = at;
    while (line->invalid |= CONTINUES(*at), *(at = skim(at, limit, line)) != '\n')
        at = examine(at, limit, kinds, line);
    if (at > start && (start[0] == ' ' || at[-1] == ' ')) line->kinds |= SPACE;
    return at;
}

static inline bool is_blank(const Byte *at, const Byte *end, const Byte *kinds) {
    while (at < end) {
        int32_t code = decode(&at, end);
        if (code < 0 || !(code == ' ' || kinds[code] & INVISIBLE)) return false;
    }
    return true;
}

/* Fills in an item of each array for each line, and there must be as many lines as items. */
static PyObject *survey(PyObject *Py_UNUSED(module), PyObject *args) {
    BUFFER(data); BUFFER(kinds); BUFFER(ends); BUFFER(words); BUFFER(unspaced);
    BUFFER(controls); BUFFER(invalid); BUFFER(untidy); BUFFER(blank);
    if (!PyArg_ParseTuple(args, "y*y*w*w*w*w*w*w*w*", &data, &kinds, &ends, &words, &unspaced,
                          &controls, &invalid, &untidy, &blank))
        return NULL;
    Size count = ends.len / 8;
    if (kinds.len != CODE_POINTS || Py_MIN(words.len, unspaced.len) < ends.len ||
        Py_MIN(Py_MIN(controls.len, invalid.len), Py_MIN(untidy.len, blank.len)) < count)
        return misfit();
    const Byte *text = data.buf, *start = text, *limit = text + data.len;
    while (limit > text && limit[-1] != '\n') limit--;
    for (Size row = 0; row < count; row++) {
        if (start == limit) return misfit();
        Line line = {.control = -1};
        const Byte *end = survey_line(start, limit, kinds.buf, &line);
        ((int64_t *)ends.buf)[row] = end - text;
        ((int64_t *)words.buf)[row] = line.spaces + (end > start);
        ((double *)unspaced.buf)[row] = line.sixths / 6.0;
        ((int8_t *)controls.buf)[row] = line.control;
        ((bool *)invalid.buf)[row] = line.invalid;
        ((bool *)untidy.buf)[row] = line.kinds & (SPACE | REMOVED);
        ((bool *)blank.buf)[row] = is_blank(start, end, kinds.buf);
        start = end + 1;
    }
    if (start != limit) return misfit();
    Py_RETURN_NONE;
}

/* ---- Rewriting ---- */

static PyObject *mend_spaces(PyObject *Py_UNUSED(module), PyObject *args) {
    BUFFER(data); BUFFER(table);
    if (!PyArg_ParseTuple(args, "y*y*", &data, &table)) return NULL;
    if (table.len != CODE_POINTS) return misfit();
    PyObject *result = PyBytes_FromStringAndSize(NULL, data.len + WIDTH);
    if (!result) return NULL;
    const Byte *at = data.buf, *end = at + data.len, *kinds = table.buf;
    Byte *first = BYTES(result), *out = first;
    while (at < end) {
        Size usual = *at == ' ' ? 0 : usual_run(at, end);
        if (usual) {
            Vector bytes = load(at, end);
            memcpy(out, &bytes, WIDTH);
            at += usual, out += usual;
            continue;
        }
        const Byte *character = at;
        int32_t code = decode(&at, end);
        Byte kind = code < 0 ? 0 : kinds[code], last = out > first ? out[-1] : '\n';
        if (code == '\n') {
            out -= last == ' ';
            *out++ = '\n';
        } else if (kind & SPACE) {
            if (last != ' ' && last != '\n') *out++ = ' ';
        } else if (!(kind & REMOVED)) {
            while (character < at) *out++ = *character++;
        }
    }
    return _PyBytes_Resize(&result, out - first) ? NULL : result;
}

static PyObject *drop_final_crs(PyObject *Py_UNUSED(module), PyObject *args) {
    BUFFER(data); BUFFER(ends);
    if (!PyArg_ParseTuple(args, "y*y*", &data, &ends)) return NULL;
    PyObject *result = PyBytes_FromStringAndSize(NULL, data.len + 1);
    if (!result) return NULL;
    const Byte *text = data.buf;
    Byte *out = BYTES(result);
    for (Size row = 0, start = 0; row < ends.len / 8; row++) {
        int64_t end = ((const int64_t *)ends.buf)[row];
        if (end < start || end >= data.len) return Py_DECREF(result), misfit();
        memcpy(out, text + start, end - start);
        out += end - start - (end > start && text[end - 1] == '\r');
        *out++ = '\n';
        start = end + 1;
    }
    return _PyBytes_Resize(&result, out - BYTES(result)) ? NULL : result;
}

/* What a character becomes in a loose comparison, as in fingerprints.py. */
typedef struct {
    Byte text[12], size;
    Byte first_class, last_class; /* of combining; out of order, normalising would move them */
    Byte flags;
} Fold;
enum { EASY = 2, JOINS = 4, JOINABLE = 8 };

/* Whether normalising would leave two neighbours as they are. */
static inline bool stay_apart(const Fold *left, const Fold *right) {
    bool in_order = (right->first_class == 0) | (right->first_class >= left->last_class);
    return in_order & !(right->flags & JOINS && left->flags & JOINABLE);
}

/* The size of what follows an `&`, if that is surely no letter or digit; or else 0. */
static Size after_ampersand(const Byte *at, const Byte *end) {
    static const char *const known[] = {" ",   "amp;", "apos;", "quot;", "lt;",
                                        "gt;", "#39;", "#91;",  "#93;",  "#124;"};
    for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
        Size size = strlen(known[i]);
        if (end - at >= size && !memcmp(at, known[i], size)) return size;
    }
    return 0;
}

/* Each line folded; or emptied, if that cannot be done a character at a time. */
static PyObject *fold(PyObject *Py_UNUSED(module), PyObject *args) {
    BUFFER(data); BUFFER(table);
    if (!PyArg_ParseTuple(args, "y*y*", &data, &table)) return NULL;
    const Fold *folds = table.buf;
    Size known = table.len / sizeof(Fold), skipped;
    if (known < 128) return misfit();
    Byte ascii[128], widths[128];
    for (int code = 0; code < 128; code++)
        ascii[code] = folds[code].text[0], widths[code] = folds[code].size ? 8 : 0;
    PyObject *result = PyBytes_FromStringAndSize(NULL, 2 * data.len + sizeof(Fold));
    if (!result) return NULL;
    const Byte *at = data.buf, *end = at + data.len;
    Byte *first = BYTES(result), *out = first;
    const Fold *const any_ascii = &folds['a'], *last = any_ascii;
    while (at < end) {
        if (end - at >= 8 && (at[0] | at[1]) < 0x80 && at[0] != '&') {
            /* Up to eight of ASCII, with no branch on which of them count. */
            uint64_t eight;
            memcpy(&eight, at, 8);
            uint64_t stops = (eight | ((eight ^ EACH('&')) - EACH(1))) & EACH(0x80);
            if (stops) {
                int size = __builtin_ctzll(stops) / 8;
                eight &= ((uint64_t)1 << 8 * size) - 1;
                at += size;
            } else {
                at += 8;
            }
            uint64_t kept = 0, bits = 0;
            for (int i = 0; i < 8; i++, eight >>= 8)
                kept |= (uint64_t)ascii[(Byte)eight] << bits, bits += widths[(Byte)eight];
            memcpy(out, &kept, 8);
            out += bits / 8;
            last = any_ascii;
            continue;
        }
        const Byte *character = at;
        int32_t code = decode(&at, end);
        const Fold *own = &folds[code >= 0 && code < known ? code : '&']; /* never easy */
        if (own->flags & EASY && own->size <= 2 * (at - character) && stay_apart(last, own)) {
            memcpy(out, own, sizeof(Fold));
            out += own->size, last = own;
        } else if (code == '&' && (skipped = after_ampersand(at, end))) {
            at += skipped, last = any_ascii;
        } else {
            while (out > first && out[-1] != '\n') out--;
            while (at < end && *at != '\n') at++;
        }
    }
    return _PyBytes_Resize(&result, out - first) ? NULL : result;
}

/* ---- Copying ---- */

typedef struct {
    Py_buffer data, ends;
    int64_t first, count; /* of its lines, when those of all blocks are numbered end to end */
} Block;

typedef struct {
    const Byte *start;
    Size size;
} Span;

/* The lines that `index` names, `width` of them to a row. `spans` has room for one for each. */
static PyObject *copy_lines(const Block *blocks, Size block_count, const Py_buffer *index,
                            Size width, Span *spans) {
    const int64_t *numbers = index->buf;
    Size count = index->len / 8, size = 0, column = 0;
    Span *span = spans;
    for (Size i = 0; i < count; i++) {
        const Block *block = blocks;
        for (Size left = block_count; left > 1; left -= left / 2)
            if (block[left / 2].first <= numbers[i]) block += left / 2;
        int64_t line = numbers[i] - block->first, last = line;
        if (line < 0 || line >= block->count) return misfit();
        /* Neighbours are copied as one. */
        while (width == 1 && i + 1 < count && numbers[i + 1] == numbers[i] + 1 &&
               last + 1 < block->count)
            i++, last++;
        const int64_t *ends = block->ends.buf;
        int64_t before = line ? ends[line - 1] : -1, end = ends[last];
        if (before < -1 || end <= before || end >= block->data.len) return misfit();
        if (++column == width) column = 0;
        span->start = (const Byte *)block->data.buf + (before + 1);
        span->size = end - before - (column != 0);
        size += span++->size;
    }
    PyObject *result = PyBytes_FromStringAndSize(NULL, size);
    if (!result) return NULL;
    for (Byte *out = BYTES(result); spans < span; out += spans++->size)
        memcpy(out, spans->start, spans->size);
    return result;
}

static PyObject *gather(PyObject *Py_UNUSED(module), PyObject *args) {
    BUFFER(index);
    PyObject *list, *result = NULL;
    Size width, held = 0;
    if (!PyArg_ParseTuple(args, "O!y*n", &PyList_Type, &list, &index, &width)) return NULL;
    Size count = PyList_GET_SIZE(list);
    Block *blocks = PyMem_Calloc(count + 1, sizeof(Block));
    Span *spans = PyMem_New(Span, index.len / 8);
    if (!blocks || !spans) return PyMem_Free(blocks), PyMem_Free(spans), PyErr_NoMemory();
    for (; held < count; held++) {
        Block *block = &blocks[held];
        if (!PyArg_Parse(PyList_GET_ITEM(list, held), "(y*y*)", &block->data, &block->ends)) break;
        block->count = block->ends.len / 8;
        block[1].first = block->first + block->count;
    }
    if (held == count) result = copy_lines(blocks, count, &index, width, spans);
    while (held--) release(&blocks[held].data), release(&blocks[held].ends);
    PyMem_Free(blocks), PyMem_Free(spans);
    return result;
}

#define FUNCTION(name) {#name, name, METH_VARARGS, NULL}
static PyMethodDef functions[] = {
    FUNCTION(count_lines), FUNCTION(size_of_lines),  FUNCTION(line_ends), FUNCTION(survey),
    FUNCTION(mend_spaces), FUNCTION(drop_final_crs), FUNCTION(fold),      FUNCTION(gather),
    {0},
};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "_scan", .m_methods = functions};

PyMODINIT_FUNC PyInit__scan(void) { return PyModuleDef_Init(&definition); }
