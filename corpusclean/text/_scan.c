/* The loops over every byte of a corpus. Each has a twin in NumPy, which is the reference.
 *
 * What a character is (a space, a letter) is not known here: Python passes tables. Where this does
 * not compile, the package is installed without it.
 */
#include "module.h"
#include "vectors.h"
#include "comparing.h"

#define STRETCH (255 * WIDTH) /* so many bytes can be counted before a lane overflows */

/* A character's kind, as in characters.py. */
enum { SIXTHS = 7, SPACE = 8, REMOVED = 16, INVISIBLE = 32 };

/* Usual text is printable ASCII and well-formed characters from U+00C0 to U+07FF, with single
 * spaces. None of it needs looking up. `next` is the same bytes, from one further on. */
static inline Vector unusual(Vector here, Vector next) {
    Vector lead = BETWEEN(here, 0xC3, 0xDF);
    Vector known = OR(lead, OR(BETWEEN(here, ' ', '~'), BETWEEN(here, 0x80, 0xBF)));
    Vector ill_formed = XOR(lead, BETWEEN(next, 0x80, 0xBF));
    return OR(OR(IS(known, 0), ill_formed), AND(IS(here, ' '), IS(next, ' ')));
}

/* How many bytes at `at` are whole, usual characters: up to a vector's, or 0 if too few to pay. */
static inline Size usual_run(const Byte *at, const Byte *limit) {
    if (at[0] >= 0xE0 || limit - at < 2 || at[1] >= 0xE0 || CONTINUES(at[0])) return 0;
    Size size = clear_lanes(unusual(load(at, limit), load(at + 1, limit)));
    return size - (size == WIDTH && at[WIDTH - 1] >= 0xC0);
}

/* ---- Line ends ---- */

static Size line_feeds(const Byte *at, Size size) {
    Size count = 0, done = 0;
    while (size - done >= WIDTH) {
        Vector counts = EVERY(0), bytes;
        for (Size stop = Py_MIN(size - WIDTH + 1, done + STRETCH); done < stop; done += WIDTH) {
            memcpy(&bytes, at + done, WIDTH);
            counts = MINUS(counts, IS(bytes, '\n'));
        }
        count += sum(counts);
    }
    while (done < size) count += at[done++] == '\n';
    return count;
}

static PyObject *count_lines(Call *call) {
    return PyLong_FromSsize_t(line_feeds(ARRAY(0), LENGTH(0, Byte)));
}

static PyObject *size_of_lines(Call *call) {
    Py_buffer data = call->buffers[0];
    Size count = call->number, size = 0, found;
    const Byte *text = data.buf;
    while (data.len - size > STRETCH && (found = line_feeds(text + size, STRETCH)) < count)
        size += STRETCH, count -= found;
    while (count > 0 && size < data.len) count -= text[size++] == '\n';
    return PyLong_FromSsize_t(size);
}

static PyObject *line_ends(Call *call) {
    Py_buffer data = call->buffers[0];
    const Byte *text = data.buf, *at = text;
    Size count = line_feeds(text, data.len);
    PyObject *result = PyByteArray_FromStringAndSize(NULL, count * sizeof(int64_t));
    if (!result) return NULL;
    int64_t *ends = (int64_t *)PyByteArray_AsString(result);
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
    Vector spaces = EVERY(0);
    for (int steps = 1;; at += WIDTH) {
        Vector here = load(at, limit), odd = unusual(here, load(at + 1, limit));
        if (top_bits(odd)) {
            Size size = clear_lanes(odd);
            line->spaces += sum(MINUS(spaces, AND(first_lanes(size), IS(here, ' '))));
            return at + size;
        }
        spaces = MINUS(spaces, IS(here, ' '));
        if (++steps == 255) line->spaces += sum(spaces), spaces = EVERY(0), steps = 1;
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
        if ((code < ' ' || code == 0x7F) && line->control < 0) line->control = (int8_t)code;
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
static PyObject *survey(Call *call) {
    const Py_buffer *given = call->buffers;
    Py_buffer data = given[0], kinds = given[1], ends = given[2], words = given[3];
    Py_buffer unspaced = given[4], controls = given[5], invalid = given[6], untidy = given[7];
    Py_buffer blank = given[8];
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

static PyObject *mend_spaces(Call *call) {
    Py_buffer data = call->buffers[0], table = call->buffers[1];
    if (table.len != CODE_POINTS) return misfit();
    Byte *first = room(call, data.len + WIDTH), *out = first;
    if (!first) return NULL;
    const Byte *at = data.buf, *end = at + data.len, *kinds = table.buf;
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
    return bytes_between(first, out);
}

/* The lines that end at `ends`, of which `number` have a CR there. */
static PyObject *drop_final_crs(Call *call) {
    Py_buffer data = call->buffers[0], ends = call->buffers[1];
    Size left = data.len - call->number;
    PyObject *result = PyBytes_FromStringAndSize(NULL, left);
    if (!result) return NULL;
    const char *text = data.buf;
    char *out = PyBytes_AsString(result);
    for (Size row = 0, start = 0; row < ends.len / 8; row++) {
        int64_t end = ((const int64_t *)ends.buf)[row];
        if (end < start || end >= data.len) break;
        Size size = end - start - (end > start && text[end - 1] == '\r');
        if ((left -= size + 1) < 0) break;
        memcpy(out, text + start, size);
        out[size] = '\n';
        out += size + 1, start = end + 1;
    }
    if (!left) return result;
    Py_DECREF(result);
    return misfit();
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
    for (char *out = PyBytes_AsString(result); spans < span; out += spans++->size)
        memcpy(out, spans->start, spans->size);
    return result;
}

static PyObject *gather(Call *call) {
    const Py_buffer *index = &call->buffers[1];
    PyObject *list = call->list, *result = NULL;
    Size count = PyList_Size(list), held = 0;
    Block *blocks = room(call, (count + 1) * sizeof(Block) + index->len / 8 * sizeof(Span));
    if (!blocks) return NULL;
    memset(blocks, 0, (count + 1) * sizeof(Block));
    Span *spans = (Span *)(blocks + count + 1);
    for (; held < count; held++) {
        Block *block = &blocks[held];
        if (!PyArg_Parse(PyList_GetItem(list, held), "(y*y*)", &block->data, &block->ends)) break;
        block->count = block->ends.len / 8;
        block[1].first = block->first + block->count;
    }
    if (held == count) result = copy_lines(blocks, count, index, call->number, spans);
    while (held--) PyBuffer_Release(&blocks[held].data), PyBuffer_Release(&blocks[held].ends);
    return result;
}

#define FUNCTIONS(WITH)                                                                           \
    WITH(count_lines, "r") WITH(size_of_lines, "rn") WITH(line_ends, "r")                         \
    WITH(survey, "rrwwwwwww") WITH(mend_spaces, "rr") WITH(drop_final_crs, "rrn")                 \
    WITH(gather, "lrn") WITH(fold, "rr") WITH(hash_spans, "rrrw") WITH(admit, "rrwwwwn")          \
    WITH(sift_words, "rrwww")
MODULE(_scan, FUNCTIONS)
