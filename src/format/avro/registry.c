#include "format/avro/registry.h"

enum {
    MAX_REFERENCES = 1000,
    HTTP_OK = 200,
    HTTP_UNAUTHORIZED = 401,
    HTTP_FORBIDDEN = 403,
    HTTP_NOT_FOUND = 404,
    HTTP_CONFLICT = 409,
    NO_SUCH_SUBJECT = 40401,
    NO_SUCH_SCHEMA = 40403,
};

typedef struct {
    RegistryAnswer answer;
    const json_t *document; /* NULL unless the body is JSON. */
} Reply;

static Status ask(RegistryHttp *http, Arena *arena, const char *path, const char *body, Reply *out,
                  Error *err) {
    TRY(registry_http_ask(http, path, body, &out->answer, err));
    out->document = json_load_into(arena, out->answer.body, NULL);
    return OK;
}

static json_int_t error_code_of(const Reply *reply) {
    return json_integer_value(json_object_get(reply->document, "error_code"));
}

/* An answer that refuses a login might repeat it, so its words are left out. */
static Status refuse(const Reply *reply, const char *purpose, Error *err) {
    long status = reply->answer.status;
    bool is_login = status == HTTP_UNAUTHORIZED || status == HTTP_FORBIDDEN;
    const char *words = is_login ? NULL : json_member_text(reply->document, "message");
    error_describe(err, ERR_IO, NO_SPAN,
                   "cannot %s: the schema registry at %s answers with the HTTP status %ld%s%s",
                   purpose, reply->answer.server, status, words ? ": " : "",
                   words ? str_excerpt(str_of(words)).text : "");
    if (is_login) {
        error_hint(err, "check 'basic-auth.user-info' or 'bearer-auth.token', and their rights");
    } else if (status == HTTP_CONFLICT) {
        error_hint(err, "give the subject's own schema in the format's option 'schema', or choose "
                        "another 'subject'");
    } else if (error_code_of(reply) < NO_SUCH_SUBJECT && status <= HTTP_NOT_FOUND) {
        error_hint(err, "that is not how a registry answers: check the URL");
    }
    return ERR_IO;
}

typedef struct {
    RegistryHttp *http;
    AvroParser parser;
    StringList fetched; /* The paths of the references so far. */
    Error *err;
} Fetching;

static Status parse_reply(Fetching *work, const Reply *reply, const char *purpose,
                          const AvroSchema **out);

static Status fetch_reference(Fetching *work, const json_t *reference) {
    Arena *arena = work->parser.arena;
    const char *subject = json_member_text(reference, "subject");
    json_int_t version = json_integer_value(json_object_get(reference, "version"));
    if (!subject) return error_set(work->err, ERR_DATA, NO_SPAN, "a reference has no subject");
    const char *path = arena_printf(arena, "/subjects/%s/versions/%lld",
                                    registry_http_escape(arena, subject), version);
    for (size_t i = 0; i < work->fetched.count; i++)
        if (strcmp(work->fetched.items[i], path) == 0) return OK;
    if (work->fetched.count == MAX_REFERENCES)
        return error_set(work->err, ERR_DATA, NO_SPAN, "it refers to more than %d others",
                         MAX_REFERENCES);
    LIST_PUSH(arena, &work->fetched, path);
    Reply reply;
    TRY(ask(work->http, arena, path, NULL, &reply, work->err));
    const AvroSchema *schema = NULL;
    return parse_reply(work, &reply,
                       arena_printf(arena, "fetch version %lld of the subject '%s'", version,
                                    str_excerpt(str_of(subject)).text),
                       &schema);
}

static Status parse_reply(Fetching *work, const Reply *reply, const char *purpose,
                          const AvroSchema **out) {
    const json_t *text = json_object_get(reply->document, "schema");
    if (reply->answer.status != HTTP_OK || !json_is_string(text))
        return refuse(reply, purpose, work->err);
    const char *language = json_member_text(reply->document, "schemaType");
    if (language && strcmp(language, "AVRO") != 0)
        return error_set(work->err, ERR_DATA, NO_SPAN, "it is %s, not Avro",
                         str_excerpt(str_of(language)).text);
    const json_t *references = json_object_get(reply->document, "references");
    for (size_t i = 0; i < json_array_size(references); i++)
        TRY(fetch_reference(work, json_array_get(references, i)));
    return avro_schema_parse(&work->parser, json_string_view(text), out, work->err);
}

Status registry_fetch(RegistryHttp *http, Arena *arena, uint32_t id, const AvroSchema **out,
                      bool *exists, Error *err) {
    *exists = false;
    if (id > INT32_MAX) return error_set(err, ERR_DATA, NO_SPAN, "no registry has so high an id");
    Reply reply;
    TRY(ask(http, arena, arena_printf(arena, "/schemas/ids/%u", id), NULL, &reply, err));
    /* Any other 404 may come from a wrong URL, which would make every record look bad. */
    if (reply.answer.status == HTTP_NOT_FOUND && error_code_of(&reply) == NO_SUCH_SCHEMA)
        return error_set(err, ERR_DATA, NO_SPAN, "the registry at %s does not know it",
                         reply.answer.server);
    *exists = true;
    Fetching work = {http, {.arena = arena}, .err = err};
    return parse_reply(&work, &reply, arena_printf(arena, "fetch the schema %u", id), out);
}

Status registry_probe(const RegistryConfig *config, Error *err) {
    RegistryHttp *http = registry_http_open(config, NULL, NULL);
    registry_http_never_wait(http);
    Arena arena = {0};
    Reply reply;
    Status status = ask(http, &arena, "/schemas/ids/1", NULL, &reply, err);
    if (status == OK && reply.answer.status != HTTP_OK && error_code_of(&reply) != NO_SUCH_SCHEMA)
        status = refuse(&reply, "fetch a schema", err);
    arena_free(&arena);
    registry_http_close(http);
    return status;
}

static Status identify(RegistryHttp *http, Arena *arena, const char *subject, Str schema,
                       bool registers, uint32_t *id, Error *err) {
    json_t *request = json_object();
    json_object_set_new(request, "schema", json_stringn_nocheck(schema.data, schema.size));
    size_t size = json_dumpb(request, NULL, 0, JSON_COMPACT);
    char *body = arena_zeroed(arena, size + 1);
    json_dumpb(request, body, size, JSON_COMPACT);
    json_decref(request);
    const char *path = arena_printf(arena, "/subjects/%s%s", registry_http_escape(arena, subject),
                                    registers ? "/versions" : "");
    Reply reply;
    TRY(ask(http, arena, path, body, &reply, err));
    const json_t *number = json_object_get(reply.document, "id");
    *id = (uint32_t)json_integer_value(number);
    if (reply.answer.status == HTTP_OK && json_is_integer(number)) return OK;
    return refuse(&reply,
                  arena_printf(arena, "%s the table's schema under the subject '%s'",
                               registers ? "register" : "find", str_excerpt(str_of(subject)).text),
                  err);
}

Status registry_identify(RegistryHttp *http, const char *subject, Str schema, bool registers,
                         uint32_t *id, Error *err) {
    Arena arena = {0};
    Status status = identify(http, &arena, subject, schema, registers, id, err);
    arena_free(&arena);
    return status;
}
