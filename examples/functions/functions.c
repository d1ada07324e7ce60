/* A scalar, a table and an aggregate function, for CREATE FUNCTION.
 *
 *   cc -shared -fPIC -Iinclude examples/functions/functions.c -o functions.so
 *   weir run examples/functions/use.sql
 */
#include <weir/function.h>

#include <stdlib.h>
#include <string.h>

static weir_status to_fahrenheit(void *context, weir_row arguments, weir_out *out) {
    (void)context;
    double celsius = weir_get_double(arguments, 0);
    if (celsius < -273.15) return weir_fail(out, "%g is below absolute zero", celsius);
    weir_put_double(out, 0, celsius * 9 / 5 + 32);
    return WEIR_OK;
}

WEIR_FUNCTION(fahrenheit) = {.arguments = "DOUBLE", .returns = "DOUBLE", .row = to_fahrenheit};

static weir_status split_words(void *context, weir_row arguments, weir_out *out) {
    (void)context;
    const char *rest = weir_get_string(arguments, 0);
    for (int place = 1; *(rest += strspn(rest, " ")); place++) {
        weir_text word = {rest, strcspn(rest, " ")};
        weir_put_text(out, 0, word);
        weir_put_int(out, 1, place);
        weir_emit(out);
        rest += word.size;
    }
    return WEIR_OK;
}

WEIR_FUNCTION(words) = {
    .arguments = "STRING", .columns = "word STRING, place INT", .row = split_words};

/* The state of a median is all its values. */
static weir_status append(weir_accumulator *state, const void *values, size_t size) {
    size_t before = weir_accumulator_size(state);
    char *all = weir_accumulator_resize(state, before + size);
    if (all) memcpy(all + before, values, size);
    return WEIR_OK;
}

static weir_status add(void *context, weir_accumulator *state, weir_row arguments, weir_out *out) {
    (void)context, (void)out;
    return append(state, &(double){weir_get_double(arguments, 0)}, sizeof(double));
}

static weir_status merge(void *context, weir_accumulator *state, weir_accumulator *from,
                         weir_out *out) {
    (void)context, (void)out;
    return append(state, weir_accumulator_data(from), weir_accumulator_size(from));
}

static int compare(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static weir_status middle(void *context, weir_accumulator *state, weir_out *out) {
    (void)context;
    double *values = weir_accumulator_data(state);
    size_t count = weir_accumulator_size(state) / sizeof *values;
    qsort(values, count, sizeof *values, compare);
    if (count) weir_put_double(out, 0, (values[(count - 1) / 2] + values[count / 2]) / 2);
    return WEIR_OK;
}

WEIR_FUNCTION(median) = {.arguments = "DOUBLE",
                         .returns = "DOUBLE",
                         .aggregate = {.add = add, .merge = merge, .result = middle}};
