/* The loops of _scan.c that compare texts: folding, hashing, and searching. */

/* ---- Folding, as in folding.py ---- */

/* What a character becomes. */
typedef struct {
    Byte text[12], size;
    Byte first_class, last_class; /* of combining; out of order, normalising would move them */
    Byte flags;
} Fold;
enum { EASY = 2, JOINS = 4, JOINABLE = 8, MOST_GROWTH = 4 };

/* Whether normalising would leave two neighbours as they are. */
static inline bool stay_apart(const Fold *left, const Fold *right) {
    bool in_order = (right->first_class == 0) | (right->first_class >= left->last_class);
    return in_order & !(right->flags & JOINS && left->flags & JOINABLE);
}

/* The size of what follows an `&` in an escape of Moses; or -1 if normalising could make one. */
static Size escape_size(const Byte *at, const Byte *end) {
    static const char *const known[] = {"amp;", "apos;", "quot;", "lt;",  "gt;",
                                        "#39;", "#91;",  "#93;",  "#124;"};
    for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
        Size size = strlen(known[i]);
        if (end - at >= size && !memcmp(at, known[i], size)) return size;
    }
    for (const Byte *stop = at + Py_MIN(end - at, 5); at < stop && *at > ' '; at++)
        if (*at >= 0x80) return -1;
    return 0;
}

/* Copies ASCII letters and spaces, in lower case. It reads and writes up to a vector too far. */
static inline Byte *copy_small(Byte *out, const Byte *at, const Byte *stop) {
    Size done = 0;
    do {
        Vector bytes;
        memcpy(&bytes, at + done, WIDTH);
        bytes = OR(bytes, EVERY(32));
        memcpy(out + done, &bytes, WIDTH);
    } while ((done += WIDTH) < stop - at);
    return out + (stop - at);
}

/* Folds up to 64 bytes of ASCII, of which only those between the words need looking up. */
static inline const Byte *fold_ascii(const Byte *start, const Fold *folds, Byte **out) {
    uint64_t stops = 0, plain = 0;
    Byte kept = folds[' '].text[0] == ' ' ? ' ' : 'a';
    for (int i = 0; i < 64; i += WIDTH) {
        Vector bytes = load(start + i, start + 64);
        stops |= top_bits(OR(bytes, IS(bytes, '&'))) << i;
        plain |= top_bits(OR(BETWEEN(OR(bytes, EVERY(32)), 'a', 'z'), IS(bytes, kept))) << i;
    }
    const Byte *at = start, *stop = start + (stops ? trailing_zeros(stops) : 64);
    for (uint64_t others = ~plain & ~stops & (stops - 1); others; others &= others - 1) {
        const Byte *other = start + trailing_zeros(others);
        Byte *next = copy_small(*out, at, other);
        *next = folds[*other].text[0];
        *out = next + folds[*other].size, at = other + 1;
    }
    *out = copy_small(*out, at, stop);
    return stop;
}

/* Each line folded; or emptied, if that cannot be done a character at a time. */
static PyObject *fold(Call *call) {
    Py_buffer data = call->buffers[0], table = call->buffers[1];
    const Fold *folds = table.buf;
    Size known = table.len / sizeof(Fold), skipped;
    if (known < 128) return misfit();
    Byte *first = room(call, MOST_GROWTH * data.len + sizeof(Fold)), *out = first;
    if (!first) return NULL;
    const Byte *at = data.buf, *end = at + data.len;
    const Fold *const any_ascii = &folds['a'], *last = any_ascii;
    while (at < end) {
        if (end - at >= 64 + WIDTH && (at[0] | at[1] | at[2]) < 0x80 && at[0] != '&') {
            at = fold_ascii(at, folds, &out), last = any_ascii;
            continue;
        }
        const Byte *character = at;
        int32_t code = decode(&at, end);
        const Fold *next = &folds[code >= 0 && code < known ? code : '&']; /* never easy */
        bool fits = next->size <= MOST_GROWTH * (at - character);
        if (next->flags & EASY && fits && stay_apart(last, next)) {
            memcpy(out, next, sizeof(Fold));
            out += next->size, last = next;
        } else if (code == '&' && (skipped = escape_size(at, end)) >= 0) {
            at += skipped, last = any_ascii;
        } else {
            while (out > first && out[-1] != '\n') out--;
            while (at < end && *at != '\n') at++;
        }
    }
    return bytes_between(first, out);
}

/* ---- XXH3 with 128 bits, by its specification, for the sizes that most lines have ---- */

static const Byte secret[] =
    "\xb8\xfe\x6c\x39\x23\xa4\x4b\xbe\x7c\x01\x81\x2c\xf7\x21\xad\x1c\xde\xd4\x6d\xe9\x83\x90\x97"
    "\xdb\x72\x40\xa4\xa4\xb7\xb3\x67\x1f\xcb\x79\xe6\x4e\xcc\xc0\xe5\x78\x82\x5a\xd0\x7d\xcc\xff"
    "\x72\x21\xb8\x08\x46\x74\xf7\x43\x24\x8e\xe0\x35\x90\xe6\x81\x3a\x26\x4c\x3c\x28\x52\xbb\x91"
    "\xc3\x00\xcb\x88\xd0\x65\x8b\x1b\x53\x2e\xa3\x71\x64\x48\x97\xa2\x0d\xf9\x4e\x38\x19\xef\x46"
    "\xa9\xde\xac\xd8\xa8\xfa\x76\x3f\xe3\x9c\x34\x3f\xf9\xdc\xbb\xc7\xc7\x0b\x4f\x1d\x8a\x51\xe0"
    "\x4b\xcd\xb4\x59\x31\xc8\x9f\x7e\xc9\xd9\x78\x73\x64\xea\xc5\xac\x83\x34\xd3\xeb\xc3";

static inline uint64_t avalanche(uint64_t x) {
    x = (x ^ x >> 37) * 0x165667919E3779F9u;
    return x ^ x >> 32;
}

static inline uint64_t mixed(uint64_t total, const Byte *at, const Byte *other, const Byte *key) {
    uint64_t a = eight_bytes(at) ^ eight_bytes(key), b = eight_bytes(at + 8) ^ eight_bytes(key + 8);
    return (total + (a * b ^ high_product(a, b))) ^ (eight_bytes(other) + eight_bytes(other + 8));
}

static inline void mix(uint64_t totals[2], const Byte *one, const Byte *other, Size offset) {
    totals[0] = mixed(totals[0], one, other, secret + offset);
    totals[1] = mixed(totals[1], other, one, secret + offset + 16);
}

static inline void xxh3(const Byte *at, Size size, uint64_t digest[2]) {
    const uint64_t prime1 = 0x9E3779B185EBCA87u, prime2 = 0xC2B2AE3D27D4EB4Fu;
    const uint64_t prime4 = 0x85EBCA77C2B2AE63u;
    uint64_t totals[2] = {size * prime1, 0};
    if (size <= 128) {
        for (Size i = (size - 1) / 32; i >= 0; i--)
            mix(totals, at + 16 * i, at + size - 16 * (i + 1), 32 * i);
    } else {
        for (Size i = 0; i + 32 <= size; i += 32) {
            mix(totals, at + i, at + i + 16, i < 128 ? i : i - 125);
            if (i == 96) totals[0] = avalanche(totals[0]), totals[1] = avalanche(totals[1]);
        }
        mix(totals, at + size - 16, at + size - 32, 103);
    }
    digest[0] = byte_swap(0 - avalanche(totals[0] * prime1 + totals[1] * prime4 + size * prime2));
    digest[1] = byte_swap(avalanche(totals[0] + totals[1]));
}

/* Fills in the digest of each span of 17 to 240 bytes. */
static PyObject *hash_spans(Call *call) {
    Py_buffer data = call->buffers[0], digests = call->buffers[3];
    const int64_t *starts = ARRAY(1), *sizes = ARRAY(2);
    Size count = digests.len / 16;
    if (Py_MIN(LENGTH(1, int64_t), LENGTH(2, int64_t)) < count) return misfit();
    for (Size i = 0; i < count; i++) {
        if (sizes[i] < 17 || sizes[i] > 240) continue;
        if (starts[i] < 0 || starts[i] > data.len - sizes[i]) return misfit();
        xxh3((const Byte *)data.buf + starts[i], sizes[i], (uint64_t *)digests.buf + 2 * i);
    }
    Py_RETURN_NONE;
}

/* ---- The keys that dedup has seen, as in seen_keys.py ---- */

/* A cluster's share of the keys may all start alike, so their bits are mixed first. */
#define first_slot(key, size) high_product((key) * 0x9E3779B97F4A7C15u, size)

/* Gives each key its entry, a new one if need be, and returns the next free one. The bits of a slot
 * that its entry does not need hold more of the key, which saves most looks at the entries. */
static PyObject *admit(Call *call) {
    const uint64_t *high = ARRAY(0), *rest = ARRAY(1), size = LENGTH(3, uint32_t);
    uint64_t *highs = ARRAY(4), *rests = ARRAY(5);
    uint32_t *slots = ARRAY(3), entry_bits = 1;
    int64_t *entries = ARRAY(2);
    Size count = LENGTH(2, int64_t), next = call->number;
    if (Py_MIN(LENGTH(0, int64_t), LENGTH(1, int64_t)) < count || next < 1 ||
        next + count > Py_MIN(Py_MIN(LENGTH(4, int64_t), LENGTH(5, int64_t)), (Size)size))
        return misfit();
    while (entry_bits < size && entry_bits < UINT32_MAX) entry_bits = 2 * entry_bits + 1;
    for (Size i = 0; i < count; i++) {
        if (i + 16 < count) prefetch(slots + first_slot(high[i + 16], size));
        uint64_t at = first_slot(high[i], size);
        uint32_t tag = (uint32_t)high[i] & ~entry_bits, entry;
        for (; slots[at]; at = at + 1 < size ? at + 1 : 0)
            if ((entry = slots[at] ^ tag) < next && highs[entry] == high[i] &&
                !((rests[entry] ^ rest[i]) >> 40))
                break;
        if (!slots[at]) {
            highs[next] = high[i], rests[next] = rest[i];
            slots[at] = tag | (uint32_t)next++;
        }
        entries[i] = slots[at] ^ tag;
    }
    return PyLong_FromSsize_t(next);
}

/* ---- Held-out text, as in leaks/letters.py ---- */

enum { LOOKED_AHEAD = 32 };

static inline int may_have(const uint64_t *sieve, uint64_t size, uint64_t hash) {
    uint64_t anchor = hash >> 36, word = sieve[anchor * size >> 28];
    return word >> (anchor & 63) & word >> (anchor >> 6 & 63) & 1;
}

/* A bit for each mark among the 64 bytes at `at`. */
static inline uint64_t marks_at(const Byte *at, const Byte *limit) {
    uint64_t marks = 0;
    for (int i = 0; i < 64 && i < limit - at; i += WIDTH)
        marks |= top_bits(BETWEEN(load(at + i, limit), 1, '0' - 1)) << i;
    return marks;
}

/* Copies marked text without its marks, and notes where words and lines end. Returns the starts of
 * the words at which the sieve may have an anchor. */
static PyObject *sift_words(Call *call) {
    Py_buffer marked = call->buffers[0], sieve = call->buffers[1];
    const Byte *text = marked.buf, *limit = text + marked.len, *word = text;
    Byte *letters = ARRAY(2), *is_edge = ARRAY(3);
    int64_t *ends = ARRAY(4), lines = LENGTH(4, int64_t), row = 0, size = 0;
    if (sieve.len < 8 || LENGTH(2, Byte) < marked.len + LOOKED_AHEAD ||
        LENGTH(3, Byte) < marked.len)
        return misfit();
    int64_t *starts = room(call, 8 * (marked.len / 2 + 1)), *end = starts, *kept = starts;
    if (!starts) return NULL;
    for (Size done = 0; done < marked.len; done += 64) {
        for (uint64_t marks = marks_at(text + done, limit); marks; marks &= marks - 1) {
            const Byte *mark = text + done + trailing_zeros(marks);
            if (row == lines) return misfit();
            if (mark - word <= WIDTH && limit - word >= WIDTH) memcpy(letters + size, word, WIDTH);
            else memcpy(letters + size, word, mark - word);
            is_edge[size] = true, *end = size, end += mark > word, size += mark - word;
            word = mark + 1;
            if (*mark == '\n') letters[size] = '\n', is_edge[size] = true, ends[row++] = size++;
        }
    }
    if (row != lines) return misfit();
    memset(letters + size, 0, LOOKED_AHEAD);
    for (const int64_t *start = starts; start < end; start++) {
        const uint64_t odd = 0x9E3779B97F4A7C15u, words = sieve.len / 8;
        const Byte *at = letters + *start;
        uint64_t of_8 = eight_bytes(at) * odd, of_16 = (of_8 ^ eight_bytes(at + 8)) * odd;
        uint64_t of_32 = ((of_16 ^ eight_bytes(at + 16)) * odd ^ eight_bytes(at + 24)) * odd;
        *kept = *start;
        kept += may_have(sieve.buf, words, of_8) | may_have(sieve.buf, words, of_16) |
                may_have(sieve.buf, words, of_32);
    }
    return bytes_between((Byte *)starts, (Byte *)kept);
}
