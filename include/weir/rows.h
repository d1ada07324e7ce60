/* rows.h: the values that go into a callback, and those that it gives back.
 *
 * Columns count from 0, in the order declared. A callback reads a weir_row and fills a weir_out;
 * both, and all that is read from them, are valid until it returns. A wrong column or type is never
 * a crash: the call gives zero or does nothing, and the job fails when the callback returns.
 *
 *     static weir_status twice(void *context, weir_row row, weir_out *out) {
 *         if (weir_is_null(row, 1)) return weir_fail(out, "an order without a price");
 *         weir_put_value(out, 0, row, 0);
 *         weir_put_double(out, 1, 2 * weir_get_double(row, 1));
 *         return WEIR_OK;
 *     }
 */
#ifndef WEIR_ROWS_H
#define WEIR_ROWS_H

#include "weir.h"

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define WEIR_PRINTF(at) __attribute__((format(printf, (at), (at) + 1)))

/* Reading a row ------------------------------------------------------------------------------- */

/* One row. It is passed by value, and its members are the library's. */
typedef struct {
    struct weir_columns *columns;
    size_t index;
} weir_row;

WEIR_API weir_row weir_rows_at(const weir_rows *rows, size_t row);
/* As SQL spells it: "DECIMAL(10, 2)". NULL if there is no such column. */
WEIR_API const char *weir_rows_column_type(const weir_rows *rows, size_t column);
/* The column of that name. */
WEIR_API size_t weir_column(weir_row row, const char *name);

/* As weir_rows_change. */
WEIR_API const char *weir_get_change(weir_row row);

/* A NULL reads as zero, false, or text whose data is NULL. */
WEIR_API bool weir_is_null(weir_row row, size_t column);
WEIR_API bool weir_get_bool(weir_row row, size_t column);
/* Any integer. A timestamp is milliseconds since 1970, a DATE days since then, a TIME milliseconds
 * since midnight, and an interval milliseconds or months. */
WEIR_API int64_t weir_get_int(weir_row row, size_t column);
WEIR_API double weir_get_double(weir_row row, size_t column); /* Any number. */
/* A STRING or BYTES as it is, and any other value as CAST(value AS STRING) gives it. */
WEIR_API weir_text weir_get_text(weir_row row, size_t column);
/* The same, copied to end in a zero byte. */
WEIR_API const char *weir_get_string(weir_row row, size_t column);

/* The fields of a ROW. */
WEIR_API weir_row weir_get_fields(weir_row row, size_t column);
/* An item of an ARRAY has one column. That of a MAP has the key and the value, and that of a
 * MULTISET the element and its count. */
WEIR_API size_t weir_get_item_count(weir_row row, size_t column);
WEIR_API weir_row weir_get_item(weir_row row, size_t column, size_t item);

/* Giving rows --------------------------------------------------------------------------------- */

/* The row that is being filled. A column that is not put is NULL, and text is copied. */
typedef struct weir_out weir_out;

typedef weir_status weir_row_callback(void *context, weir_row row, weir_out *out);
typedef weir_status weir_batch_callback(void *context, weir_rows *rows, weir_out *out);

WEIR_API void weir_put_null(weir_out *out, size_t column);
WEIR_API void weir_put_bool(weir_out *out, size_t column, bool value);
/* Into any number that it fits, a STRING, or a time in the units of weir_get_int. */
WEIR_API void weir_put_int(weir_out *out, size_t column, int64_t value);
/* Into a DOUBLE, FLOAT, DECIMAL or STRING. */
WEIR_API void weir_put_double(weir_out *out, size_t column, double value);
/* Into a STRING or BYTES as it is, and into any other type as CAST reads it. NULL data is NULL. */
WEIR_API void weir_put_text(weir_out *out, size_t column, weir_text value);
WEIR_API void weir_put_string(weir_out *out, size_t column, const char *value);
WEIR_API WEIR_PRINTF(3) void weir_put_format(weir_out *out, size_t column, const char *format, ...);
/* A value of another row, of any type that INSERT would convert. */
WEIR_API void weir_put_value(weir_out *out, size_t column, weir_row from, size_t from_column);
/* All the values of another row, into the first columns. */
WEIR_API void weir_put_row(weir_out *out, weir_row from);

/* These make the column a ROW of NULLs, or an empty collection, and give what fills it. That is
 * valid until the row ends. Each item of a collection ends with weir_emit. */
WEIR_API weir_out *weir_put_fields(weir_out *out, size_t column);
WEIR_API weir_out *weir_put_items(weir_out *out, size_t column);

/* Ends a row and starts the next, where a callback may give any number of rows. There, returning
 * with a row begun is a mistake. */
WEIR_API void weir_emit(weir_out *out);
/* Forgets what was put since the last row ended. */
WEIR_API void weir_discard(weir_out *out);

/* Fail the job, and give the status for the callback to return. The message gains the position of
 * the record: the one that the callback was called for, or the one named. */
WEIR_API WEIR_PRINTF(2) weir_status weir_fail(weir_out *out, const char *format, ...);
WEIR_API WEIR_PRINTF(2) weir_status weir_fail_row(weir_row row, const char *format, ...);

/* Whole columns, for callbacks in the batch form ----------------------------------------------- */

/* One value per row, and zero for a NULL. A column without NULLs is not copied. Even after a wrong
 * column or type, the array is there to be read. */
WEIR_API const bool *weir_rows_bool(const weir_rows *rows, size_t column);
/* INT, DATE, TIME */
WEIR_API const int32_t *weir_rows_int32(const weir_rows *rows, size_t column);
/* BIGINT, and timestamps of precision 3 or less */
WEIR_API const int64_t *weir_rows_int64(const weir_rows *rows, size_t column);
WEIR_API const double *weir_rows_double(const weir_rows *rows, size_t column);
WEIR_API const weir_text *weir_rows_text(const weir_rows *rows, size_t column); /* Or BYTES. */
/* Bit `row % 64` of word `row / 64` is set unless the value is NULL. NULL if none is. */
WEIR_API const uint64_t *weir_rows_validity(const weir_rows *rows, size_t column);

/* The output of a batch starts with one row of NULLs for each row of the input. These make a column
 * zeros, and give it to be filled. */
WEIR_API bool *weir_out_bool(weir_out *out, size_t column);
WEIR_API int32_t *weir_out_int32(weir_out *out, size_t column);
WEIR_API int64_t *weir_out_int64(weir_out *out, size_t column);
WEIR_API double *weir_out_double(weir_out *out, size_t column);
/* Makes a column that of the input, which has the same type, without copying it. */
WEIR_API void weir_out_pass(weir_out *out, size_t column, size_t from_column);
/* Turns to one row of the output, for the weir_put calls and for weir_fail. Returns `out`. */
WEIR_API weir_out *weir_out_at(weir_out *out, size_t row);
/* In a flat map, before anything else: the output has one row for each row of the input that is
 * listed here, in any order and with repeats. */
WEIR_API void weir_out_select(weir_out *out, const uint32_t *rows, size_t count);

#ifdef __cplusplus
}
#endif

#endif
