/* config.h: a filesystem table after its options are checked, and the two ways to open it. */
#pragma once

#include "connector/connector.h"
#include "format/format.h"
#include "format/name_pattern.h"

typedef enum { FILE_PATH, FILE_NAME, FILE_SIZE, FILE_MODIFICATION_TIME } FileMetadata;

typedef enum { TARGET_FILES, TARGET_STANDARD_OUTPUT, TARGET_STANDARD_ERROR } FileTarget;

typedef struct {
    const char *path;          /* As the script gives it, without a scheme. */
    const char *absolute_path; /* With no "." and "..". */
    const Type *row;
    IndexList partition_keys; /* Into `row`: the columns that folder names hold. */
    IndexList stored_columns; /* The others, which files hold: the format's row. */
    IndexList metadata;       /* Of FileMetadata. */
    FormatSpec format;
    const char *default_partition;
    const char *charset; /* NULL for UTF-8. */
    FileTarget target;   /* Of a sink. */

    const NamePattern *pattern;  /* Or NULL. */
    int64_t monitor_interval_ms; /* Zero: list once, and end. */

    int64_t roll_bytes, roll_interval_ms, roll_inactivity_ms;
    const char *commit_policy; /* NULL, or "success-file". */
    const char *success_file;
    int commit_trigger;
    int64_t commit_delay_ms;
    bool compacts;
} FileConfig;

extern const Metadata file_metadata[];

MUST_USE Status file_source_open(const void *config, const ConnectorContext *context,
                                 const Demand *demand, Str saved, Source **out, Error *err);
void file_source_describe(Buffer *out, Str saved);
MUST_USE Status file_sink_open(const void *config, const ConnectorContext *context, Sink **out,
                               Error *err);
Sink *standard_output_open(const FileConfig *config, const ConnectorContext *context);
