#include "base/tls_store.h"

#include <ctype.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/pkcs12.h>
#include <stdio.h>

enum { LARGEST_STORE_BYTES = 4 << 20 };

static void hint_conversion(const char *path, Error *err) {
    error_hint(err,
               "convert it, and name the new file: keytool -importkeystore -srckeystore %s "
               "-destkeystore %s.p12 -deststoretype PKCS12",
               path, path);
}

/* The bytes are followed by a zero. */
static Status read_file(Arena *arena, const char *path, Str *out, Error *err) {
    FILE *file = fopen(path, "rbe");
    if (!file) return error_system(err, "cannot open the TLS store %s", path);
    char *data = arena_alloc(arena, LARGEST_STORE_BYTES + 2);
    *out = (Str){data, fread(data, 1, LARGEST_STORE_BYTES + 1, file)};
    data[out->size] = '\0';
    Status status = ferror(file) ? error_system(err, "cannot read the TLS store %s", path) : OK;
    fclose(file);
    if (out->size > LARGEST_STORE_BYTES)
        return error_set(err, ERR_IO, NO_SPAN, "the TLS store %s is larger than 4 MiB", path);
    return status;
}

/* Empties `written`. */
static const char *take_text(Arena *arena, BIO *written) {
    char *data = NULL;
    long size = BIO_get_mem_data(written, &data);
    const char *text = size > 0 ? arena_cstr(arena, (Str){data, (size_t)size}) : "";
    BIO_reset(written);
    return text;
}

static bool unlock_pkcs12(Arena *arena, PKCS12 *parsed, const char *password, Store *out) {
    EVP_PKEY *key = NULL;
    X509 *own = NULL;
    STACK_OF(X509) *others = NULL;
    if (!PKCS12_parse(parsed, password, &key, &own, &others)) return false;
    BIO *pem = BIO_new(BIO_s_mem());
    if (own) PEM_write_bio_X509(pem, own);
    for (int i = 0; i < sk_X509_num(others); i++) PEM_write_bio_X509(pem, sk_X509_value(others, i));
    out->certificates = take_text(arena, pem);
    if (key && PEM_write_bio_PrivateKey(pem, key, NULL, NULL, 0, NULL, NULL))
        out->key = take_text(arena, pem);
    BIO_free(pem);
    sk_X509_pop_free(others, X509_free);
    X509_free(own);
    EVP_PKEY_free(key);
    return true;
}

static Status refuse_pkcs12(const char *path, PKCS12 *parsed, const char *password, Error *err) {
    if (!parsed)
        return error_set(err, ERR_IO, NO_SPAN, "the TLS store %s is neither PKCS12 nor PEM", path);
    if (PKCS12_mac_present(parsed) && !PKCS12_verify_mac(parsed, password, -1))
        return error_set(err, ERR_IO, NO_SPAN, "its password does not open the TLS store %s", path);
    error_describe(err, ERR_IO, NO_SPAN, "the TLS store %s uses a cipher that OpenSSL has retired",
                   path);
    hint_conversion(path, err);
    return ERR_IO;
}

Status store_read(Arena *arena, const char *path, const char *password, Store *out, Error *err) {
    Str bytes;
    TRY(read_file(arena, path, &bytes, err));
    if (str_starts_with(bytes, STR("\xfe\xed\xfe\xed")) ||
        str_starts_with(bytes, STR("\xce\xce\xce\xce"))) {
        error_describe(err, ERR_IO, NO_SPAN, "%s is a JKS store; weir reads PKCS12 and PEM", path);
        hint_conversion(path, err);
        return ERR_IO;
    }
    *out = (Store){.is_pem = strstr(bytes.data, "-----BEGIN ") != NULL, .certificates = bytes.data};
    if (out->is_pem) return OK;
    const unsigned char *der = (const unsigned char *)bytes.data;
    PKCS12 *parsed = d2i_PKCS12(NULL, &der, (long)bytes.size);
    bool unlocked = parsed && unlock_pkcs12(arena, parsed, password, out);
    Status status = unlocked ? OK : refuse_pkcs12(path, parsed, password, err);
    PKCS12_free(parsed);
    ERR_clear_error();
    return status;
}

const char *pem_tidy(Arena *arena, const char *text) {
    if (!text) return NULL;
    enum { DASHES = 5, LINE_WIDTH = 64 };
    char *tidy = arena_zeroed(arena, 2 * strlen(text) + 2), *out = tidy;
    for (size_t width = 0; *text;) {
        const char *close = strncmp(text, "-----", DASHES) ? NULL : strstr(text + DASHES, "-----");
        if (close) {
            if (width) *out++ = '\n';
            out = mempcpy(out, text, (size_t)(close + DASHES - text));
            *out++ = '\n';
            text = close + DASHES;
            width = 0;
        } else if (isspace((unsigned char)*text)) {
            text++;
        } else {
            *out++ = *text++;
            width = (width + 1) % LINE_WIDTH;
            if (!width) *out++ = '\n';
        }
    }
    return tidy;
}
