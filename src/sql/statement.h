/* statement.h: the syntax tree of statements. */
#pragma once

#include "sql/ast.h"

typedef enum { COLUMN_PHYSICAL, COLUMN_COMPUTED, COLUMN_METADATA } AstColumnKind;

typedef struct {
    AstColumnKind kind;
    AstName name;
    const Type *type;         /* NULL if computed. */
    const AstExpr *expr;      /* If computed. */
    const char *metadata_key; /* After FROM, or NULL. */
    bool is_virtual;
    const char *comment;
    /* Where ALTER TABLE puts it. */
    bool first;
    AstName after;
} AstColumn;

static inline const char *ast_metadata_key(const AstColumn *column) {
    return column->metadata_key ? column->metadata_key : column->name.text;
}

typedef struct {
    AstName column;
    const AstExpr *expr;
} AstWatermark;

typedef struct {
    AstName name; /* After CONSTRAINT. */
    AstNameList columns;
} AstPrimaryKey;

/* All that CREATE TABLE says of a table. A part that is left out is NULL or empty. */
typedef struct {
    LIST(AstColumn) columns;
    const AstWatermark *watermark;
    const AstPrimaryKey *primary_key;
    const char *comment;
    Span distribution; /* DISTRIBUTED BY ... INTO n BUCKETS */
    AstNameList partition_keys;
    Properties options;
} AstTable;

typedef enum {
    LIKE_CONSTRAINTS,
    LIKE_DISTRIBUTION,
    LIKE_GENERATED,
    LIKE_METADATA,
    LIKE_OPTIONS,
    LIKE_PARTITIONS,
    LIKE_WATERMARKS,
    LIKE_FEATURE_COUNT,
} AstLikeFeature;

typedef enum { MERGE_INCLUDING, MERGE_EXCLUDING, MERGE_OVERWRITING } AstMerge;

typedef struct {
    AstNameList table;
    AstMerge merges[LIKE_FEATURE_COUNT];
} AstLike;

typedef struct {
    AstName column;
    const AstExpr *value; /* NULL for a dynamic partition. */
} AstPartitionValue;

typedef struct {
    Span span;
    AstNameList table;
    AstHintList hints;
    bool overwrite;
    LIST(AstPartitionValue) partition;
    AstNameList columns;
    const AstQuery *query;
} AstInsert;

typedef enum {
    STATEMENT_QUERY,   /* query */
    STATEMENT_INSERT,  /* inserts: one, or a statement set's */
    STATEMENT_EXPLAIN, /* explained */

    STATEMENT_CREATE_TABLE, /* name, table; perhaps like, or query and columns */
    STATEMENT_CREATE_VIEW,  /* name, columns, table.comment, query */
    STATEMENT_CREATE_DATABASE,
    STATEMENT_CREATE_FUNCTION, /* name, symbol, library */
    STATEMENT_DROP_FUNCTION,
    STATEMENT_DROP_TABLE,
    STATEMENT_DROP_VIEW,
    STATEMENT_DROP_DATABASE,
    STATEMENT_ALTER_TABLE, /* name, change */
    STATEMENT_ALTER_VIEW,  /* name; new_name or query */
    STATEMENT_ALTER_DATABASE,
    STATEMENT_USE_DATABASE,
    STATEMENT_USE_CATALOG,

    STATEMENT_SET,     /* table.options: one pair */
    STATEMENT_RESET,   /* columns: one key, or none for all */
    STATEMENT_ADD_JAR, /* columns: the path */

    STATEMENT_SHOW, /* subject; perhaps name and filter */
} AstStatementKind;

typedef enum {
    ALTER_ADD,          /* table */
    ALTER_MODIFY,       /* table */
    ALTER_DROP_COLUMNS, /* columns */
    ALTER_DROP_KEY,     /* columns: the constraint's name, if given */
    ALTER_DROP_WATERMARK,
    ALTER_DROP_DISTRIBUTION,
    ALTER_RENAME_COLUMN, /* columns: old and new */
    ALTER_RENAME,        /* new_name */
    ALTER_SET,           /* table.options */
    ALTER_RESET,         /* columns: the keys */
} AstAlteration;

typedef enum {
    SHOW_CATALOGS,
    SHOW_CURRENT_CATALOG,
    SHOW_DATABASES,
    SHOW_CURRENT_DATABASE,
    SHOW_TABLES,
    SHOW_VIEWS,
    SHOW_COLUMNS, /* And DESCRIBE. */
    SHOW_CREATE_TABLE,
    SHOW_CREATE_VIEW,
    SHOW_FUNCTIONS,
    SHOW_USER_FUNCTIONS,
    SHOW_SETTINGS, /* SET alone. */
} AstShowSubject;

typedef struct {
    const char *pattern; /* NULL lets all pass. */
    bool negated, any_case;
} AstNameFilter;

typedef struct AstStatement AstStatement;
struct AstStatement {
    AstStatementKind kind;
    Span span;
    AstNameList name, new_name;
    bool temporary;
    bool conditional;     /* IF EXISTS, IF NOT EXISTS */
    bool replace, create; /* REPLACE, CREATE, or CREATE OR REPLACE */
    bool cascade;
    bool system; /* TEMPORARY SYSTEM FUNCTION */
    AstName symbol, library;
    AstTable table;
    const AstLike *like;
    AstNameList columns;
    const AstQuery *query;
    LIST(AstInsert) inserts;
    const AstStatement *explained;
    AstAlteration change;
    AstShowSubject subject;
    AstNameFilter filter;
};

typedef LIST(const AstStatement *) AstStatementList;
