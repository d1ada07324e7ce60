#include "table.h"

#include <stdlib.h>
#include <string.h>
#include <unistr.h>
#include <uniwidth.h>

enum { MOST_HELD_ROWS = 1000 };

static size_t cell_width(const char *text) {
    return (size_t)u8_strwidth((const uint8_t *)text, "UTF-8");
}

/* Writes a value on one line, with nothing in it that a terminal would obey. */
static void hold_cell(Table *table, weir_text text) {
    for (size_t at = 0; at < text.size;) {
        ucs4_t code = 0;
        int size = u8_mbtoucr(&code, (const uint8_t *)text.data + at, text.size - at);
        if (size > 0 && code >= ' ' && !(code >= 0x7f && code < 0xa0)) {
            fwrite(text.data + at, 1, size, table->held);
            at += size;
            continue;
        }
        unsigned char byte = (unsigned char)text.data[at++];
        if (byte == '\n' || byte == '\t' || byte == '\r') {
            fputs(byte == '\n' ? "\\n" : byte == '\t' ? "\\t" : "\\r", table->held);
        } else {
            fprintf(table->held, "\\x%02x", byte);
        }
    }
    fputc('\0', table->held);
}

static void hold_word(Table *table, const char *word) {
    hold_cell(table, (weir_text){word, strlen(word)});
}

static void begin(Table *table, const weir_rows *rows) {
    if (table->columns) return;
    size_t first = weir_rows_has_changes(rows);
    table->column_count = first + weir_rows_column_count(rows);
    table->columns = calloc(table->column_count + 1, sizeof *table->columns);
    table->held = open_memstream(&table->held_bytes, &table->held_size);
    if (!table->columns || !table->held) abort();
    if (first) hold_word(table, "op");
    for (size_t i = first; i < table->column_count; i++) {
        table->columns[i].is_number = weir_rows_column_is_number(rows, i - first);
        hold_word(table, weir_rows_column_name(rows, i - first));
    }
}

static void write_rule(const Table *table, FILE *out) {
    for (size_t i = 0; i < table->column_count; i++) {
        fputc('+', out);
        for (size_t k = 0; k < table->columns[i].width + 2; k++) fputc('-', out);
    }
    fputs("+\n", out);
}

/* Returns the cell after the line's last. */
static const char *write_line(const Table *table, const char *cell, FILE *out) {
    for (size_t i = 0; i < table->column_count; i++, cell += strlen(cell) + 1) {
        int padding = (int)(table->columns[i].width - cell_width(cell));
        int before = table->columns[i].is_number ? padding : 0;
        fprintf(out, "| %*s%s%*s ", before, "", cell, padding - before, "");
    }
    fputs("|\n", out);
    return cell;
}

static void write_held(Table *table, FILE *out) {
    if (fflush(table->held) != 0) abort();
    const char *cell = table->held_bytes;
    size_t lines = table->held_rows + !table->has_header;
    for (size_t i = 0; i < lines * table->column_count; i++, cell += strlen(cell) + 1) {
        size_t *width = &table->columns[i % table->column_count].width;
        if (cell_width(cell) > *width) *width = cell_width(cell);
    }
    cell = table->held_bytes;
    if (!table->has_header) {
        write_rule(table, out);
        cell = write_line(table, cell, out);
        write_rule(table, out);
        table->has_header = true;
    }
    for (; table->held_rows; table->held_rows--, table->shown_rows++)
        cell = write_line(table, cell, out);
    rewind(table->held);
}

void table_add(Table *table, weir_rows *rows, FILE *out) {
    begin(table, rows);
    for (size_t row = 0; row < weir_rows_count(rows); row++, table->held_rows++) {
        if (weir_rows_has_changes(rows)) hold_word(table, weir_rows_change(rows, row));
        for (size_t column = 0; column < weir_rows_column_count(rows); column++) {
            weir_text value = weir_rows_value(rows, row, column);
            hold_cell(table, value.data ? value : (weir_text){"<NULL>", strlen("<NULL>")});
        }
    }
    if (table->held_rows >= MOST_HELD_ROWS) write_held(table, out);
}

void table_flush(Table *table, FILE *out) {
    if (table->held_rows) write_held(table, out);
}

void table_end(Table *table, weir_rows *rows, FILE *out) {
    begin(table, rows);
    write_held(table, out);
    if (table->shown_rows) write_rule(table, out);
    fclose(table->held);
    free(table->held_bytes);
    free(table->columns);
    *table = (Table){0};
}
