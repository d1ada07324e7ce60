/* registry_http.h: requests to a schema registry, made again for as long as it is down. */
#pragma once

#include "base/buffer.h"
#include "base/report.h"
#include "format/avro/registry_config.h"

typedef struct RegistryHttp RegistryHttp;

/* It belongs to one thread, and connects when first asked. `reporter` and `stopping` may be NULL.
 */
RegistryHttp *registry_http_open(const RegistryConfig *config, const Reporter *reporter,
                                 const _Atomic bool *stopping);
void registry_http_close(RegistryHttp *http); /* Accepts NULL. */

/* From now on a request is made once, and gets two seconds. */
void registry_http_never_wait(RegistryHttp *http);

/* Valid until the next request. */
typedef struct {
    long status;
    Str body;
    const char *server; /* Without secrets. */
} RegistryAnswer;

/* A POST if there is a body. Gives any answer but one that says to come back later. Fails with
 * ERR_IO for what waiting cannot mend, and with ERR_TRANSIENT when the job is told to stop. */
MUST_USE Status registry_http_ask(RegistryHttp *http, const char *path, const char *body,
                                  RegistryAnswer *out, Error *err);

/* Text as one segment of a path. */
const char *registry_http_escape(Arena *arena, const char *text);
