/* registry.h: the calls of Confluent's schema registry that a table needs. */
#pragma once

#include "format/avro/registry_http.h"
#include "format/avro/schema.h"

/* Fetches and parses a schema, with those that it refers to. ERR_DATA, with the cause alone, means
 * that the registry itself has no such Avro schema, and *exists then says whether the
 * id is taken. Any other status says nothing about the id. */
MUST_USE Status registry_fetch(RegistryHttp *http, Arena *arena, uint32_t id,
                               const AvroSchema **out, bool *exists, Error *err);

/* Whether the registry answers and accepts the login. It does not wait for one that is down. */
MUST_USE Status registry_probe(const RegistryConfig *config, Error *err);

/* Yields the id that a schema has under a subject. With `registers`, adds it if it is new. */
MUST_USE Status registry_identify(RegistryHttp *http, const char *subject, Str schema,
                                  bool registers, uint32_t *id, Error *err);
