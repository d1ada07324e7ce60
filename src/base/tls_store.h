/* tls_store.h: files of keys and certificates. Their bytes tell their kind, since names mislead. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

/* The contents, as PEM text. */
typedef struct {
    bool is_pem;              /* Otherwise PKCS12. */
    const char *certificates; /* That of the key comes first. Of a PEM file, all its text. */
    const char *key;          /* Of a PKCS12 file that has one; else NULL. */
} Store;

/* `password` may be NULL. Refuses a JKS store, with the command that converts it. */
MUST_USE Status store_read(Arena *arena, const char *path, const char *password, Store *out,
                           Error *err);
/* Java takes PEM text with any white space between its lines; OpenSSL wants newlines. Keeps NULL.
 */
const char *pem_tidy(Arena *arena, const char *text);
