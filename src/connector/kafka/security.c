#include "connector/kafka/security.h"

#include "base/tls_store.h"
#include "connector/kafka/jaas.h"

#include <strings.h>

static bool uses_sasl(const Security *security) {
    return security->protocol == PROTOCOL_SASL_PLAINTEXT || security->protocol == PROTOCOL_SASL_SSL;
}

static bool uses_tls(const Security *security) {
    return security->protocol == PROTOCOL_SSL || security->protocol == PROTOCOL_SASL_SSL;
}

static bool same_text(const char *a, const char *b) {
    return a && b ? strcmp(a, b) == 0 : a == b;
}

bool security_uses_scram(const Security *security) {
    return uses_sasl(security) && (same_text(security->mechanism, "SCRAM-SHA-256") ||
                                   same_text(security->mechanism, "SCRAM-SHA-512"));
}

bool security_equal(const Security *a, const Security *b) {
    return a->protocol == b->protocol && same_text(a->mechanism, b->mechanism) &&
           same_text(a->username, b->username) && same_text(a->password, b->password) &&
           same_text(a->truststore, b->truststore) && same_text(a->keystore, b->keystore) &&
           same_text(a->trusted_certificates, b->trusted_certificates) &&
           same_text(a->key, b->key) && same_text(a->identification, b->identification);
}

static Status check_login(Arena *arena, Security *security, const Properties *options, Error *err) {
    if (!same_text(security->mechanism, "PLAIN") && !security_uses_scram(security)) {
        error_describe(err, ERR_SQL, properties_span(options, "properties.sasl.mechanism"),
                       "weir cannot log in with the SASL mechanism %s",
                       security->mechanism ? security->mechanism : "GSSAPI, which is the default");
        error_hint(err, "'properties.sasl.mechanism' may be 'PLAIN', 'SCRAM-SHA-256' or "
                        "'SCRAM-SHA-512'");
        return ERR_SQL;
    }
    Login login = {0};
    const char *flaw = security->jaas ? jaas_parse(arena, security->jaas, &login) : "it is not set";
    if (!flaw && !same_text(login.module, "PlainLoginModule") &&
        !same_text(login.module, "ScramLoginModule"))
        flaw = "its module must be PlainLoginModule or ScramLoginModule";
    if (!flaw && (!login.username || !login.password)) flaw = "it needs a username and a password";
    if (!flaw && login.token_auth) flaw = "weir cannot log in with a delegation token";
    if (flaw) {
        error_describe(err, ERR_SQL, properties_span(options, "properties.sasl.jaas.config"),
                       "cannot use 'properties.sasl.jaas.config': %s", flaw);
        error_hint(err, "its form is: org.apache.kafka.common.security.plain.PlainLoginModule "
                        "required username=\"...\" password=\"...\";");
        return ERR_SQL;
    }
    security->username = login.username;
    security->password = login.password;
    return OK;
}

static Status check_tls(const Security *security, const Properties *options, Error *err) {
    if (security->tls_versions && !strstr(security->tls_versions, "TLSv1.2")) {
        error_describe(err, ERR_SQL, properties_span(options, "properties.ssl.enabled.protocols"),
                       "weir cannot rule out TLSv1.2");
        error_hint(err, "add TLSv1.2 to the list; the newest version that the broker has is used");
        return ERR_SQL;
    }
    const char *algorithm = security->identification;
    if (algorithm && *algorithm && strcasecmp(algorithm, "https") != 0)
        return error_set(
            err, ERR_SQL,
            properties_span(options, "properties.ssl.endpoint.identification.algorithm"),
            "'properties.ssl.endpoint.identification.algorithm' must be 'https' or ''");
    if (!security->key != !security->certificate_chain)
        return error_set(err, ERR_SQL, options->span,
                         "'properties.ssl.keystore.key' and "
                         "'properties.ssl.keystore.certificate.chain' need each other");
    if ((security->key && security->keystore) ||
        (security->trusted_certificates && security->truststore))
        return error_set(err, ERR_SQL, options->span,
                         "a TLS store is given both by its location and by its contents");
    return OK;
}

Status security_check(Arena *arena, Security *security, const Properties *options,
                      StringList *warnings, Error *err) {
    if (uses_sasl(security)) {
        TRY(check_login(arena, security, options, err));
    } else if (security->jaas) {
        LIST_PUSH(arena, warnings,
                  "'properties.sasl.jaas.config' has no effect unless "
                  "'properties.security.protocol' is 'SASL_SSL' or 'SASL_PLAINTEXT'");
    }
    if (uses_tls(security)) return check_tls(security, options, err);
    if (security->truststore || security->trusted_certificates || security->keystore ||
        security->key)
        LIST_PUSH(arena, warnings,
                  "the connection is not encrypted: the 'properties.ssl' options have no effect "
                  "unless 'properties.security.protocol' is 'SSL' or 'SASL_SSL'");
    return OK;
}

/* Passes over a NULL value. librdkafka's own words are left out, since they may quote it. */
static Status set(rd_kafka_conf_t *conf, const char *key, const char *value, Error *err) {
    if (!value || rd_kafka_conf_set(conf, key, value, NULL, 0) == RD_KAFKA_CONF_OK) return OK;
    return error_set(err, ERR_IO, NO_SPAN, "this build of librdkafka refuses its property %s", key);
}

static Status apply_trust(Arena *arena, const Security *security, rd_kafka_conf_t *conf,
                          Error *err) {
    const char *pem = pem_tidy(arena, security->trusted_certificates);
    if (security->truststore) {
        Store store;
        TRY(store_read(arena, security->truststore, security->truststore_password, &store, err));
        pem = store.certificates;
    }
    /* With none given, the system's authorities would be trusted instead. */
    if (pem && !strstr(pem, "CERTIFICATE-----"))
        return error_set(err, ERR_IO, NO_SPAN, "the trust store holds no certificate");
    return set(conf, "ssl.ca.pem", pem, err);
}

static Status apply_identity(Arena *arena, const Security *security, rd_kafka_conf_t *conf,
                             Error *err) {
    TRY(set(conf, "ssl.key.password", security->key_password, err));
    if (!security->keystore) {
        TRY(set(conf, "ssl.key.pem", pem_tidy(arena, security->key), err));
        return set(conf, "ssl.certificate.pem", pem_tidy(arena, security->certificate_chain), err);
    }
    Store store;
    TRY(store_read(arena, security->keystore, security->keystore_password, &store, err));
    /* Given a file, older librdkafka sends intermediate certificates too. */
    if (store.is_pem) {
        TRY(set(conf, "ssl.key.location", security->keystore, err));
        return set(conf, "ssl.certificate.location", security->keystore, err);
    }
    if (!store.key)
        return error_set(err, ERR_IO, NO_SPAN, "the key store %s holds no key", security->keystore);
    TRY(set(conf, "ssl.key.pem", store.key, err));
    return set(conf, "ssl.certificate.pem", store.certificates, err);
}

Status security_apply(const Security *security, rd_kafka_conf_t *conf, Error *err) {
    static const char *const protocols[] = {"plaintext", "ssl", "sasl_plaintext", "sasl_ssl"};
    TRY(set(conf, "security.protocol", protocols[security->protocol], err));
    if (uses_sasl(security)) {
        TRY(set(conf, "sasl.mechanism", security->mechanism, err));
        TRY(set(conf, "sasl.username", security->username, err));
        TRY(set(conf, "sasl.password", security->password, err));
    }
    if (!uses_tls(security)) return OK;
    bool verify_host = !same_text(security->identification, "");
    TRY(set(conf, "ssl.endpoint.identification.algorithm", verify_host ? "https" : "none", err));
    Arena arena = {0};
    Status status = apply_trust(&arena, security, conf, err);
    if (status == OK) status = apply_identity(&arena, security, conf, err);
    arena_free(&arena);
    return status;
}
