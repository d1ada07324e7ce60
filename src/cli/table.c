#include "table.h"

enum { MOST_HELD_ROWS = 1000, MOST_BYTES_IN_PLACE = 64 << 20 };

static void set_columns(Table *table, const weir_rows *rows, Look look, bool with_change) {
    frame_free(&table->frame);
    table->frame.look = look;
    if (with_change) frame_add_column(&table->frame, "op", false);
    for (size_t i = 0; i < weir_rows_column_count(rows); i++)
        frame_add_column(&table->frame, weir_rows_column_name(rows, i),
                         weir_rows_column_is_number(rows, i));
}

static void begin(Table *table, const weir_rows *rows, const Screen *screen) {
    if (table->has_begun) return;
    table->has_begun = true;
    bool has_changes = weir_rows_has_changes(rows);
    if (has_changes && screen->out.look.moves_cursor && screen->live)
        table->current = row_set_new();
    set_columns(table, rows, screen->out.look, has_changes && !table->current);
}

static size_t room_for_rows(const Screen *screen) {
    return screen->out.look.moves_cursor ? terminal_size(screen->out.fd).columns - 1 : SIZE_MAX;
}

/* Makes the frame fit what has been measured. On a terminal, that starts a new one. */
static void prepare_frame(Table *table, const Screen *screen, Text *out) {
    Frame *frame = &table->frame;
    size_t room = room_for_rows(screen);
    if (table->is_open && frame->look.moves_cursor && frame_needs_fitting(frame, room)) {
        frame_close(frame, out);
        table->is_open = false;
    }
    frame_fit(frame, room, FRAME_WRAPS);
    if (!table->is_open) frame_open(frame, out);
    table->is_open = true;
}

static void take_held(Table *table, const Screen *screen, Text *out) {
    const char *row = table->held.data;
    for (size_t i = 0; i < table->held_count; i++) row = frame_measure(&table->frame, row);
    prepare_frame(table, screen, out);
    table->has_written_rows |= table->held_count > 0;
    for (row = table->held.data; table->held_count; table->held_count--)
        row = frame_write_row(&table->frame, row, out);
    table->held.size = 0;
}

static int write_and_free(Screen *screen, Text *lines) {
    int failure = screen_write(screen, &screen->out, text_view(lines));
    text_free(lines);
    return failure;
}

int table_flush(Table *table, Screen *screen) {
    if (!table->held_count) return 0;
    Text lines = {0};
    take_held(table, screen, &lines);
    if (screen->live) table_draw(table, screen_room(screen), screen);
    return write_and_free(screen, &lines);
}

void table_make_way(Table *table, const Stream *stream, Screen *screen) {
    if (!table->is_open || !table->frame.look.moves_cursor || !stream->look.is_terminal) return;
    Text rule = {0};
    frame_close(&table->frame, &rule);
    table->is_open = false;
    screen_part(screen, LIVE_TABLE);
    write_and_free(screen, &rule); /* The next rows meet any failure again. */
}

/* Holds the rows that were updated in place, each after `prefix`, and ends the updating. */
static void hold_current(Table *table, weir_text prefix) {
    row_set_sort(table->current);
    const SetRow *row = NULL;
    TAILQ_FOREACH(row, &table->current->rows, order) {
        text_add(&table->held, prefix);
        text_add(&table->held, row->cells);
    }
    table->held_count = table->current->count;
    row_set_free(table->current);
    table->current = NULL;
}

static void add_cells(const Table *table, weir_rows *rows, size_t row, Text *out) {
    for (size_t column = 0; column < weir_rows_column_count(rows); column++)
        frame_add_cell(&table->frame, out, weir_rows_value(rows, row, column));
}

static void update_current(Table *table, weir_rows *rows) {
    Text cells = {0};
    for (size_t row = 0; row < weir_rows_count(rows); row++) {
        cells.size = 0;
        add_cells(table, rows, row, &cells);
        row_set_apply(table->current, weir_rows_change(rows, row), text_view(&cells),
                      weir_rows_sort_key(rows, row));
    }
    text_free(&cells);
    if (table->current->bytes <= MOST_BYTES_IN_PLACE) return;
    /* It may never stop growing, so it goes on as a list of changes. */
    set_columns(table, rows, table->frame.look, true);
    hold_current(table, (weir_text){"+I", sizeof "+I"});
}

static void hold_rows(Table *table, weir_rows *rows) {
    for (size_t row = 0; row < weir_rows_count(rows); row++, table->held_count++) {
        if (weir_rows_has_changes(rows))
            frame_add_cell(&table->frame, &table->held, text_of(weir_rows_change(rows, row)));
        add_cells(table, rows, row, &table->held);
    }
}

int table_add(Table *table, weir_rows *rows, Screen *screen) {
    begin(table, rows, screen);
    (table->current ? update_current : hold_rows)(table, rows);
    return table->held_count >= MOST_HELD_ROWS ? table_flush(table, screen) : 0;
}

/* The rows that fit are the first and the newest, with a gap between them. */
typedef struct {
    const SetRow *gap; /* The first that does not fit, or NULL. */
    const SetRow *after_gap;
    size_t hidden;
} View;

static View view_of(const RowSet *set, size_t lines) {
    if (set->count <= lines) return (View){0};
    size_t shown = lines - 1;
    View view = {.gap = TAILQ_FIRST(&set->rows), .hidden = set->count - shown};
    for (size_t i = 0; i < shown - shown / 2; i++) view.gap = TAILQ_NEXT(view.gap, order);
    for (size_t i = 0; i < shown / 2; i++)
        view.after_gap =
            i ? TAILQ_PREV(view.after_gap, SetRows, order) : TAILQ_LAST(&set->rows, SetRows);
    return view;
}

static const SetRow *next_in_view(const SetRow *row, View view) {
    return row == view.gap ? view.after_gap : TAILQ_NEXT(row, order);
}

/* Columns only widen, so that they do not jump about. */
static void draw_current(Table *table, TerminalSize room, Text *out) {
    Frame *frame = &table->frame;
    row_set_sort(table->current);
    View view = view_of(table->current, room.rows - FRAME_LINES);
    const SetRow *first = TAILQ_FIRST(&table->current->rows);
    for (const SetRow *row = first; row; row = next_in_view(row, view))
        if (row != view.gap) frame_measure(frame, row->cells.data);
    frame_fit(frame, room.columns, FRAME_CUTS);
    frame_open(frame, out);
    for (const SetRow *row = first; row; row = next_in_view(row, view)) {
        if (row == view.gap) {
            frame_write_gap(frame, view.hidden, out);
        } else {
            frame_write_row(frame, row->cells.data, out);
        }
    }
    frame_close(frame, out);
}

void table_draw(Table *table, TerminalSize room, Screen *screen) {
    Text *out = screen_part(screen, LIVE_TABLE);
    if (table->current && room.rows > FRAME_LINES) {
        draw_current(table, room, out);
    } else if (table->is_open && table->frame.look.moves_cursor && room.rows) {
        frame_close(&table->frame, out);
    }
}

int table_end(Table *table, const weir_rows *rows, Screen *screen) {
    begin(table, rows, screen);
    if (table->current) {
        hold_current(table, text_of(""));
        frame_forget_rows(&table->frame);
    }
    Text lines = {0};
    if (table->held_count || !table->has_written_rows) take_held(table, screen, &lines);
    /* In ASCII, the rule under the header already closes an empty table. */
    if (table->is_open && (table->has_written_rows || table->frame.look.has_unicode))
        frame_close(&table->frame, &lines);
    frame_free(&table->frame);
    text_free(&table->held);
    *table = (Table){0};
    screen_part(screen, LIVE_TABLE);
    return write_and_free(screen, &lines);
}
