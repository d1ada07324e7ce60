/* checksum.c: the count of the rows on standard input, and a sum of their hashes, which does not
 * depend on their order.
 *
 *     checksum json|csv|changelog
 *
 * Of a changelog, with changes such as `-U[a, 1]`, both are those of the table that it leaves.
 */
#define XXH_INLINE_ALL
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

typedef enum { JSON, CSV, CHANGELOG, FORMATS } Format;

/* A row may span lines. */
typedef struct {
    bool begun, retracted, in_quotes;
    uint64_t hash;
} Row;

/* Returns whether the row ends with this line. */
static bool add_line(Row *row, Format format, const char *line, size_t size) {
    if (format == CHANGELOG && !row->begun && size >= 2) {
        row->retracted = line[0] == '-';
        line += 2;
        size -= 2;
    }
    row->begun = true;
    row->hash = XXH3_64bits_withSeed(line, size, row->hash);
    if (format == CHANGELOG) return size >= 2 && line[size - 2] == ']';
    for (size_t i = 0; format == CSV && i < size; i++) row->in_quotes ^= line[i] == '"';
    return !row->in_quotes;
}

int main(int argc, char **argv) {
    static const char *const names[] = {"json", "csv", "changelog"};
    Format format = JSON;
    while (format < FORMATS && (argc != 2 || strcmp(argv[1], names[format]) != 0)) format++;
    if (format == FORMATS) {
        fputs("usage: checksum json|csv|changelog\n", stderr);
        return 2;
    }
    int64_t count = 0;
    uint64_t sum = 0;
    Row row = {0};
    char *line = NULL;
    size_t capacity = 0;
    for (ssize_t size; (size = getline(&line, &capacity, stdin)) > 0;) {
        if (!add_line(&row, format, line, (size_t)size)) continue;
        count += row.retracted ? -1 : 1;
        sum += row.retracted ? -row.hash : row.hash;
        row = (Row){0};
    }
    free(line);
    printf("%" PRId64 " %" PRIu64 "\n", count, sum);
    if (row.begun) fputs("checksum: the input ends inside a row\n", stderr);
    return row.begun || ferror(stdin);
}
