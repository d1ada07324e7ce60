/* random.h: seeded draws, the same on every machine. */
#pragma once

#include <stdint.h>

typedef struct {
    uint64_t state;
} Random;

#define PICK(random, words) ((words)[below(random, sizeof(words) / sizeof *(words))])

/* `bound` is at most 2^31. */
static inline int64_t below(Random *random, int64_t bound) {
    random->state = random->state * 6364136223846793005U + 1442695040888963407U;
    return (int64_t)(random->state >> 33) % bound;
}

/* From 1 to below 2^bits, each in inverse proportion to its size, roughly as in Zipf's law. */
static inline int64_t skewed(Random *random, int bits) {
    int64_t least = (int64_t)1 << below(random, bits);
    return least + below(random, least);
}

/* From 100 to 100 million, with every number of digits as likely. */
static inline int64_t price(Random *random) {
    int64_t magnitude = 100;
    for (int64_t n = below(random, 6); n > 0; n--) magnitude *= 10;
    return magnitude + below(random, magnitude * 9);
}
