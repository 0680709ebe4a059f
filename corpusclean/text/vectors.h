/* Vectors for _scan.c: SSE2, or else those of GCC and Clang. A comparison gives 255 if it holds. */

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "the first of eight bytes is taken to be the lowest"
#endif

#define WIDTH 16
#if (defined(__SSE2__) || defined(_M_X64)) && !defined(GENERIC_VECTORS)
#include <emmintrin.h>
typedef __m128i Vector;
#define EVERY(byte) _mm_set1_epi8((char)(Byte)(byte))
#define LANEWISE(operator, intrinsic, a, b) _mm_##intrinsic(a, b)
#define SIGNED_LESS _mm_cmplt_epi8
#define top_bits(lanes) ((uint64_t)_mm_movemask_epi8(lanes))
#else
typedef Byte Vector __attribute__((vector_size(WIDTH)));
typedef int8_t SignedVector __attribute__((vector_size(WIDTH)));
#define EVERY(byte) ((Vector){0} + (Byte)(byte))
#define LANEWISE(operator, intrinsic, a, b) ((Vector)((a) operator (b)))
#define SIGNED_LESS(a, b) ((Vector)((SignedVector)(a) < (SignedVector)(b)))
static inline uint64_t top_bits(Vector lanes) {
    const uint64_t tops = 0x8080808080808080u, gathers = 0x0002040810204081u;
    uint64_t half[2];
    memcpy(half, &lanes, WIDTH);
    return (half[0] & tops) * gathers >> 56 | (half[1] & tops) * gathers >> 56 << 8;
}
#endif
#define AND(a, b) LANEWISE(&, and_si128, a, b)
#define OR(a, b) LANEWISE(|, or_si128, a, b)
#define XOR(a, b) LANEWISE(^, xor_si128, a, b)
#define MINUS(a, b) LANEWISE(-, sub_epi8, a, b)
#define IS(bytes, byte) LANEWISE(==, cmpeq_epi8, bytes, EVERY(byte))
#define BETWEEN(bytes, low, high) \
    SIGNED_LESS(MINUS(bytes, EVERY((low) + 128)), EVERY((high) - (low) + 129))

#ifdef _MSC_VER
#include <intrin.h>
#define byte_swap _byteswap_uint64
#define high_product __umulh
#define prefetch(at) _mm_prefetch((const char *)(at), _MM_HINT_T0)
static inline int trailing_zeros(uint64_t bits) {
    unsigned long count;
    _BitScanForward64(&count, bits);
    return (int)count;
}
#else
#define byte_swap __builtin_bswap64
#define high_product(a, b) ((uint64_t)((unsigned __int128)(a) * (b) >> 64))
#define prefetch __builtin_prefetch
#define trailing_zeros __builtin_ctzll
#endif

static inline uint64_t eight_bytes(const Byte *at) {
    uint64_t bytes;
    memcpy(&bytes, at, 8);
    return bytes;
}

/* Zeros stand for what lies past `limit`. */
static inline Vector load(const Byte *at, const Byte *limit) {
    Vector bytes;
    if (limit - at >= WIDTH) {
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
static inline Size clear_lanes(Vector lanes) { return trailing_zeros(top_bits(lanes) | 1 << WIDTH); }

static inline Size sum(Vector lanes) {
    const uint64_t even = 0x00FF00FF00FF00FF;
    uint64_t half[2];
    memcpy(half, &lanes, WIDTH);
    uint64_t pairs = (half[0] & even) + (half[0] >> 8 & even);
    pairs += (half[1] & even) + (half[1] >> 8 & even);
    return pairs * 0x0001000100010001 >> 48;
}
