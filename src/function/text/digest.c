/* digest.c: message digests, as lower-case hexadecimal. */
#include "function/families.h"
#include "function/text/text.h"

#include <openssl/evp.h>

typedef struct {
    const char *name; /* OpenSSL's */
    int32_t bits;
} Algorithm;

enum { MD5, SHA1, SHA224, SHA256, SHA384, SHA512 };

static const Algorithm algorithms[] = {{"MD5", 128},    {"SHA1", 160},   {"SHA224", 224},
                                       {"SHA256", 256}, {"SHA384", 384}, {"SHA512", 512}};

/* OpenSSL's objects are costly to look up, so a call keeps them from batch to batch. */
typedef struct {
    EVP_MD_CTX *context;
    EVP_MD *fetched[COUNT_OF(algorithms)];
} Hasher;

static void close_hasher(void *resource) {
    Hasher *hasher = resource;
    EVP_MD_CTX_free(hasher->context);
    for (size_t i = 0; i < COUNT_OF(algorithms); i++) EVP_MD_free(hasher->fetched[i]);
}

static const Algorithm *sha2_of(int32_t bits) {
    for (size_t i = SHA224; i <= SHA512; i++)
        if (algorithms[i].bits == bits) return &algorithms[i];
    return NULL;
}

static bool hash(Hasher *hasher, const Algorithm *algorithm, Str bytes, uint8_t *digest) {
    EVP_MD **method = &hasher->fetched[algorithm - algorithms];
    if (!*method) *method = EVP_MD_fetch(NULL, algorithm->name, NULL);
    return *method && EVP_DigestInit_ex2(hasher->context, *method, NULL) &&
           EVP_DigestUpdate(hasher->context, bytes.data, bytes.size) &&
           EVP_DigestFinal_ex(hasher->context, digest, NULL);
}

KERNEL(digest) {
    Hasher *hasher = call->state;
    if (!hasher->context) {
        hasher->context = EVP_MD_CTX_new();
        if (!hasher->context) memory_exhausted("a digest");
        arena_defer(call->lasting, close_hasher, hasher);
    }
    FOR_EACH_ACTIVE (i, call) {
        int32_t bits = (int32_t)int_arg_or(call, 1, i, 0);
        const Algorithm *algorithm = call->data ? call->data : sha2_of(bits);
        if (!algorithm)
            return call_fail(err, i, "SHA2 has 224, 256, 384 or 512 bits, not %d", bits);
        uint8_t bytes[EVP_MAX_MD_SIZE];
        if (!hash(hasher, algorithm, text_arg(call, 0, i), bytes))
            return error_set(err, ERR_IO, NO_SPAN, "this system's OpenSSL does not offer %s",
                             algorithm->name);
        COLUMN_VALUES(Str, out)
        [i] = text_hex(call->scratch, (Str){(const char *)bytes, (size_t)algorithm->bits / 8},
                       HEX_LOWER);
    }
    return OK;
}

static Status bind_digest(Binding *binding, Error *err) {
    (void)err;
    const Algorithm *algorithm = binding->data;
    binding->state_size = sizeof(Hasher);
    binding->result = algorithm
                          ? type_sized(binding->arena, TYPE_CHAR, algorithm->bits / 4)
                          : type_sized(binding->arena, TYPE_VARCHAR, algorithms[SHA512].bits / 4);
    return OK;
}

KERNEL(hash_text) {
    FOR_EACH_ACTIVE (i, call) {
        uint32_t code = 0;
        for (Str rest = text_arg(call, 0, i); rest.size;) {
            uint16_t units[2];
            size_t count = utf16_units(text_take_code_point(&rest), units);
            for (size_t k = 0; k < count; k++) code = code * 31 + units[k];
        }
        COLUMN_VALUES(uint32_t, out)[i] = (int32_t)code < 0 ? -code : code;
    }
    return OK;
}

KERNEL(hash_integer) {
    const uint64_t *values = CALL_ARG(uint64_t, call, 0);
    uint64_t high = *(const bool *)call->data ? UINT32_MAX : 0;
    for (size_t i = 0; i < call->rows; i++)
        COLUMN_VALUES(uint32_t, out)[i] = (uint32_t)(values[i] ^ (values[i] >> 32 & high));
    return OK;
}

static Status bind_hash_integer(Binding *binding, Error *err) {
    (void)err;
    bool is_long = binding->args[0].type->kind == TYPE_BIGINT;
    binding->data = arena_copy(binding->arena, &is_long, sizeof is_long);
    return OK;
}

#define DIGEST(word, length)                                                                       \
    .name = #word, .signature = "(STRING|BYTES) -> CHAR(" #length ")", .bind = bind_digest,        \
    .kernel = digest, .data = &algorithms[word], .doc = "The " #word " digest, in hexadecimal."

const Function digest_functions[] = {
    {DIGEST(MD5, 32), .example = {"MD5('')", "d41d8cd98f00b204e9800998ecf8427e"}},
    {DIGEST(SHA1, 40), .example = {"LEFT(SHA1('abc'), 8)", "a9993e36"}},
    {DIGEST(SHA224, 56), .example = {"LEFT(SHA224('abc'), 8)", "23097d22"}},
    {DIGEST(SHA256, 64), .example = {"LEFT(SHA256('abc'), 8)", "ba7816bf"}},
    {DIGEST(SHA384, 96), .example = {"LEFT(SHA384('abc'), 8)", "cb00753f"}},
    {DIGEST(SHA512, 128), .example = {"LEFT(SHA512('abc'), 8)", "ddaf35a1"}},
    {.name = "SHA2",
     .signature = "(STRING|BYTES, bits: INT) -> VARCHAR(128)",
     .bind = bind_digest,
     .kernel = digest,
     .doc = "The SHA-2 digest of 224, 256, 384 or 512 bits.",
     .example = {"LEFT(SHA2('abc', 256), 8)", "ba7816bf"}},
    {.name = "HASH_CODE",
     .signature = "(STRING) -> INT",
     .kernel = hash_text,
     .doc = "The magnitude of Java's hashCode.",
     .example = {"HASH_CODE('hello')", "99162322"}},
    {.name = "HASH_CODE",
     .signature = "(BIGINT) -> INT",
     .bind = bind_hash_integer,
     .kernel = hash_integer,
     .doc = "Java's hashCode of an integer.",
     .example = {"HASH_CODE(4294967297)", "0"}},
    {0},
};
