#include "connector/filesystem/filesystem.h"

#include "base/remarks.h"
#include "connector/filesystem/config.h"
#include "connector/filesystem/probe.h"
#include "format/charset.h"

#include <ctype.h>
#include <unistd.h>

static const Option file_options[] = {
    {.key = "path",
     OPT_STRING(FileConfig, path),
     .required = true,
     .doc = "A file or folder to read, or a folder to write to: a path or a `file:` URI. `-` is "
            "standard input or output."},
    {.key = "charset",
     .only_in_weir = true,
     OPT_STRING(FileConfig, charset),
     .doc = "The encoding of the files, such as `GBK`, `UTF-16` or `WINDOWS-1252`. "
            "Unset, it is UTF-8."},
    {.key = "partition.default-name",
     OPT_STRING(FileConfig, default_partition),
     .fallback = "__DEFAULT_PARTITION__",
     .doc = "Stands for a NULL or blank partition value in a folder's name."},
    {.key = "source.monitor-interval",
     OPT_DURATION(FileConfig, monitor_interval_ms),
     OPT_RANGE(1, INT32_MAX),
     .doc = "How often to look for new files. Unset, the table ends with the files it has."},
    {.key = "source.path.regex-pattern",
     .doc = "Reads only the files and folders whose whole absolute path matches."},
    {.key = "sink.rolling-policy.file-size",
     OPT_BYTES(FileConfig, roll_bytes),
     .fallback = "128mb",
     .doc = "A file is finished once it is larger than this."},
    {.key = "sink.rolling-policy.rollover-interval",
     OPT_DURATION(FileConfig, roll_interval_ms),
     .fallback = "30 min",
     .doc = "A file is finished this long after its first row."},
    {.key = "sink.rolling-policy.inactivity-interval",
     OPT_DURATION(FileConfig, roll_inactivity_ms),
     .fallback = "30 min",
     .doc = "A file is finished this long after its latest row."},
    {.key = "sink.partition-commit.policy.kind",
     OPT_STRING(FileConfig, commit_policy),
     .doc = "`success-file` marks a partition's folder once it has a finished file."},
    {.key = "sink.partition-commit.success-file.name",
     OPT_STRING(FileConfig, success_file),
     .fallback = "_SUCCESS",
     .doc = "The name of that mark."},
    {.key = "sink.partition-commit.trigger",
     OPT_CHOICE(FileConfig, commit_trigger, "process-time", "partition-time"),
     .fallback = "process-time",
     .doc = "With a commit policy, only `process-time` is accepted."},
    {.key = "sink.partition-commit.delay",
     OPT_DURATION(FileConfig, commit_delay_ms),
     .fallback = "0 s",
     .doc = "With a commit policy, only zero is accepted."},
    {.key = "auto-compaction",
     OPT_BOOL(FileConfig, compacts),
     .fallback = "false",
     .doc = "A sink accepts only `false`."},
    {.key = "sink.rolling-policy.check-interval"},
    {.key = "sink.partition-commit.watermark-time-zone"},
    {.key = "sink.shuffle-by-partition.enable"},
    {.key = "sink.parallelism"},
    {.key = "scan.parallelism"},
    {.key = "source.report-statistics"},
    {.key = "partition.time-extractor.*"},
    {.key = "compaction.*"},
    {0},
};

const Metadata file_metadata[] = {
    [FILE_PATH] = {"file.path", &STRING_TYPE, .doc = "The absolute path of the row's file."},
    [FILE_NAME] = {"file.name", &STRING_TYPE, .doc = "The last part of that path."},
    [FILE_SIZE] = {"file.size", &BIGINT_TYPE, .doc = "The file's size on disk, in bytes."},
    [FILE_MODIFICATION_TIME] = {"file.modification-time", &TIMESTAMP_LTZ3_TYPE,
                                .doc = "When the file was last written."},
    {0},
};

static Status refuse(const TableSpec *table, const char *key, const char *problem, const char *hint,
                     Error *err) {
    error_describe(err, ERR_SQL, properties_span(table->options, key), "'%s' %s", key, problem);
    error_hint(err, "%s", hint);
    return ERR_SQL;
}

static Status strip_scheme(Arena *arena, const TableSpec *table, const char **path, Error *err) {
    size_t size = 0;
    while (isalnum((unsigned char)(*path)[size])) size++;
    Str scheme = {*path, size};
    Str rest = str_of(*path + size);
    if (!size || !str_starts_with(rest, STR(":/"))) return OK;
    if (!str_equal_nocase(scheme, STR("file")))
        return refuse(table, "path",
                      arena_printf(arena, "starts with %.*s:, but weir opens only local files",
                                   STR_ARGS(scheme)),
                      "mount or copy the data, and give the local path", err);
    if (str_starts_with(rest, STR("://localhost/"))) {
        *path = rest.data + strlen("://localhost");
    } else if (str_starts_with(rest, STR(":///"))) {
        *path = rest.data + strlen("://");
    } else if (!str_starts_with(rest, STR("://"))) {
        *path = rest.data + strlen(":");
    } else {
        return refuse(table, "path", "names a host, but weir opens only local files",
                      "an absolute path has three slashes: file:///data/events", err);
    }
    return OK;
}

/* By the text alone: the path need not exist yet. */
static const char *normalise(Arena *arena, const char *absolute) {
    char *clean = arena_zeroed(arena, strlen(absolute) + 2);
    char *end = clean;
    Str part;
    for (Str rest = str_of(absolute); str_split(&rest, '/', &part);) {
        if (str_equal(part, STR(".."))) {
            while (end > clean && *--end != '/') continue;
        } else if (part.size && !str_equal(part, STR("."))) {
            *end++ = '/';
            end = mempcpy(end, part.data, part.size);
        }
    }
    *end = '\0';
    return end == clean ? "/" : clean;
}

static Status resolve_path(Arena *arena, const TableSpec *table, FileConfig *config, Error *err) {
    TRY(strip_scheme(arena, table, &config->path, err));
    if (strcmp(config->path, "-") == 0)
        config->path = table->is_sink ? "/dev/stdout" : "/dev/stdin";
    if (str_starts_with(str_of(config->path), STR("/dev/std")))
        remark_unportable(properties_span(table->options, "path"), NULL,
                          "a standard stream as a path");
    if (!config->path[0])
        return refuse(table, "path", "is empty", "the current folder is '.'", err);
    char *folder = config->path[0] == '/' ? strdup("") : getcwd(NULL, 0);
    if (!folder) return error_system(err, "cannot tell where %s is", config->path);
    config->absolute_path = normalise(arena, arena_printf(arena, "%s/%s", folder, config->path));
    free(folder);
    return OK;
}

/* Sets the format's row: the columns that are not in folder names. */
static Status split_columns(Arena *arena, const TableSpec *table, FileConfig *config, Error *err) {
    LIST(Field) stored = {0};
    for (size_t i = 0; i < table->row->field_count; i++) {
        const Field *field = &table->row->fields[i];
        bool is_key = false;
        for (size_t k = 0; k < table->partition_keys.count; k++)
            is_key |= table->partition_keys.items[k] == i;
        if (is_key && (type_is_nested(field->type) || type_is_binary(field->type)))
            return error_set(err, ERR_SQL, table->span,
                             "the partition column `%s` is %s, which cannot be a folder's name",
                             field->name, type_name(field->type).text);
        if (is_key) continue;
        LIST_PUSH(arena, &stored, *field);
        LIST_PUSH(arena, &config->stored_columns, i);
    }
    if (!stored.count)
        return error_set(err, ERR_SQL, table->span,
                         "%s leaves its files no column to hold: it needs a physical column that "
                         "is not a partition key",
                         table->name);
    config->format.row = type_row(arena, stored.items, stored.count);
    return OK;
}

static Status check_commit_policy(const TableSpec *table, const FileConfig *config, Error *err) {
    const char *hint = "remove it to have a partition marked as soon as it has a finished file";
    if (!str_equal_nocase(str_trim(str_of(config->commit_policy)), STR("success-file")))
        return refuse(table, "sink.partition-commit.policy.kind", "can only be 'success-file'",
                      "weir has no metastore and runs no Java classes", err);
    if (config->commit_trigger)
        return refuse(table, "sink.partition-commit.trigger", "can only be 'process-time'", hint,
                      err);
    if (config->commit_delay_ms)
        return refuse(table, "sink.partition-commit.delay", "can only be zero", hint, err);
    if (!config->success_file[0] || strchr(config->success_file, '/'))
        return refuse(table, "sink.partition-commit.success-file.name", "must be a file's name",
                      "the default is '_SUCCESS'", err);
    return OK;
}

static Status check_sink(const TableSpec *table, const FileConfig *config, Error *err) {
    if (table->overwrite) {
        error_describe(err, ERR_SQL, table->span, "weir cannot INSERT OVERWRITE the files of %s",
                       table->name);
        error_hint(err, "use INSERT INTO, with a new or emptied folder in place of %s",
                   config->path);
        return ERR_SQL;
    }
    if (config->compacts)
        return refuse(table, "auto-compaction", "cannot be 'true': weir does not merge files",
                      "remove it; the 'sink.rolling-policy' options decide how large files grow",
                      err);
    return config->commit_policy ? check_commit_policy(table, config, err) : OK;
}

static Status check_charset(const TableSpec *table, FileConfig *config, Error *err) {
    const char *name = config->charset;
    if (name && (strcasecmp(name, "UTF-8") == 0 || strcasecmp(name, "UTF8") == 0))
        config->charset = NULL;
    if (!config->charset) return OK;
    if (!charset_exists(name))
        return refuse(table, "charset", "names no encoding that this system has",
                      "`iconv -l` lists them; GBK, UTF-16 and WINDOWS-1252 are common", err);
    if (config->format.format->record_unit)
        return refuse(table, "charset", "is for text, and this format is binary", "remove it", err);
    return OK;
}

static Status choose_target(const TableSpec *table, FileConfig *config, Error *err) {
    if (strcmp(config->absolute_path, "/dev/stdout") == 0) config->target = TARGET_STANDARD_OUTPUT;
    if (strcmp(config->absolute_path, "/dev/stderr") == 0) config->target = TARGET_STANDARD_ERROR;
    if (config->target == TARGET_FILES) return OK;
    if (config->charset)
        return refuse(table, "charset", "cannot be set for standard output, which is UTF-8",
                      "remove it, and pipe the output through iconv", err);
    if (config->partition_keys.count)
        return refuse(table, "path", "is a stream, which has no folders for partitions",
                      "remove PARTITIONED BY, or give a folder", err);
    if (config->format.format->record_unit)
        return refuse(table, "path", "is a stream of lines, and this format is binary",
                      "give a folder, or a format such as 'json'", err);
    return OK;
}

static Status open_sink(const void *any_config, const ConnectorContext *context, Sink **out,
                        Error *err) {
    const FileConfig *config = any_config;
    if (config->target == TARGET_FILES) return file_sink_open(config, context, out, err);
    *out = standard_output_open(config, context);
    return OK;
}

static Status file_configure(Arena *arena, const TableSpec *table, TableFacts *out, Error *err) {
    FileConfig *config = ARENA_NEW(arena, FileConfig);
    *config = (FileConfig){
        .row = table->row,
        .partition_keys = table->partition_keys,
        .metadata = table->metadata,
        .format = {.rules = table->rules, .table = table->name, .is_sink = table->is_sink},
    };
    TRY(options_parse(arena, file_options, "", table->options, config, err));
    TRY(resolve_path(arena, table, config, err));
    TRY(split_columns(arena, table, config, err));
    config->format.for_files = true;
    TRY(format_configure(arena, table->options, "format", &config->format, err));
    TRY(name_pattern_compile(arena, table->options, "source.path.regex-pattern", &config->pattern,
                             err));
    TRY(check_charset(table, config, err));
    if (table->is_sink) TRY(check_sink(table, config, err));
    if (table->is_sink) TRY(choose_target(table, config, err));
    out->config = config;
    out->identity = arena_printf(arena, "files at %s", config->absolute_path);
    out->changes = config->format.format->holds_changes ? FLOW_RETRACTIONS : FLOW_INSERTS;
    out->unbounded = !table->is_sink && config->monitor_interval_ms;
    out->only_shows_rows = config->target != TARGET_FILES;
    out->exactly_once = table->is_sink && !out->only_shows_rows;
    return OK;
}

const Connector filesystem_connector = {
    .name = "filesystem",
    .doc = "Reads a local file or folder, and writes files into a folder exactly once.",
    .options = file_options,
    .metadata = file_metadata,
    .configure = file_configure,
    .open_source = file_source_open,
    .open_sink = open_sink,
    .probe = file_probe,
    .describe_saved = file_source_describe,
};
