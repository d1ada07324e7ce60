#include "frame.h"

#include <stdlib.h>
#include <string.h>

enum { NARROWEST_TEXT = 10, CELL_MARGIN = 3 };

void frame_add_cell(const Frame *frame, Text *row, weir_text value) {
    text_add_safe(row, value.data ? value : text_of(NULL_CELL),
                  frame->look.is_terminal ? SAFE_LINE : SAFE_PIPED_CELL);
    text_add(row, (weir_text){"", 1});
}

void frame_add_column(Frame *frame, const char *name, bool is_number) {
    size_t start = frame->header.size;
    frame_add_cell(frame, &frame->header, text_of(name));
    frame->columns =
        checked(reallocarray(frame->columns, frame->column_count + 1, sizeof *frame->columns));
    frame->columns[frame->column_count++] = (FrameColumn){
        .need = text_width(text_of(frame->header.data + start)), .is_number = is_number};
}

void frame_free(Frame *frame) {
    free(frame->columns);
    text_free(&frame->header);
    *frame = (Frame){0};
}

static weir_text next_cell(const char **row) {
    weir_text cell = text_of(*row);
    *row += cell.size + 1;
    return cell;
}

const char *frame_measure(Frame *frame, const char *row) {
    for (size_t i = 0; i < frame->column_count; i++) {
        size_t width = text_width(next_cell(&row));
        if (width > frame->columns[i].need) frame->columns[i].need = width;
    }
    return row;
}

void frame_forget_rows(Frame *frame) {
    for (size_t i = 0; i < frame->column_count; i++) frame->columns[i].need = 0;
    frame_measure(frame, frame->header.data);
}

/* A number is never split. */
static size_t width_under(FrameColumn column, size_t limit) {
    return column.is_number || column.need < limit ? column.need : limit;
}

static size_t total_under(const Frame *frame, size_t limit) {
    size_t total = 1;
    for (size_t i = 0; i < frame->column_count; i++)
        total += width_under(frame->columns[i], limit) + CELL_MARGIN;
    return total;
}

static size_t widest_text(const Frame *frame, size_t room, Overflow overflow) {
    if (total_under(frame, SIZE_MAX) <= room) return SIZE_MAX;
    if (total_under(frame, NARROWEST_TEXT) > room)
        return overflow == FRAME_CUTS ? NARROWEST_TEXT : SIZE_MAX;
    size_t limit = NARROWEST_TEXT;
    while (total_under(frame, limit + 1) <= room) limit++;
    return limit;
}

void frame_fit(Frame *frame, size_t room, Overflow overflow) {
    size_t limit = widest_text(frame, room, overflow);
    frame->overflow = overflow;
    frame->shown_count = 0;
    for (size_t i = 0, total = 1; i < frame->column_count; i++) {
        frame->columns[i].width = width_under(frame->columns[i], limit);
        total += frame->columns[i].width + CELL_MARGIN;
        frame->shown_count += overflow == FRAME_WRAPS || total <= room;
    }
}

bool frame_needs_fitting(const Frame *frame, size_t room) {
    size_t limit = widest_text(frame, room, frame->overflow);
    for (size_t i = 0; i < frame->column_count; i++)
        if (frame->columns[i].width != width_under(frame->columns[i], limit)) return true;
    return false;
}

/* Lines end in a broken edge where columns are left out. */
static void write_edge(const Frame *frame, bool is_broken, Text *out) {
    paint(out, frame->look, INK_DIM,
          text_of(is_broken ? glyph(frame->look, "┆", ":") : glyph(frame->look, "│", "|")));
}

static void write_rule(const Frame *frame, const char *left, const char *joint, const char *right,
                       Text *out) {
    Text rule = {0};
    for (size_t i = 0; i < frame->shown_count; i++) {
        text_put(&rule, glyph(frame->look, i ? joint : left, "+"));
        text_repeat(&rule, glyph(frame->look, "─", "-"), frame->columns[i].width + 2);
    }
    text_put(&rule,
             glyph(frame->look, frame->shown_count < frame->column_count ? joint : right, "+"));
    paint(out, frame->look, INK_DIM, text_view(&rule));
    text_put(out, "\n");
    text_free(&rule);
}

/* What goes on this line of a cell. It ends after a space or a comma if one is near. */
static weir_text line_of_cell(weir_text rest, size_t width) {
    weir_text piece = text_fitting(rest, width);
    if (piece.size == rest.size) return piece;
    for (size_t size = piece.size; size > piece.size / 2; size--)
        if (strchr(" ,", piece.data[size - 1])) return (weir_text){piece.data, size};
    return piece;
}

/* Takes what it writes from *rest. */
static void write_cell(const Frame *frame, FrameColumn column, weir_text *rest, Ink ink,
                       Text *out) {
    weir_text piece = line_of_cell(*rest, column.width);
    bool is_cut = frame->overflow == FRAME_CUTS && piece.size < rest->size;
    if (is_cut) piece = text_fitting(*rest, column.width - 1);
    if (ink == INK_PLAIN && strcmp(rest->data, NULL_CELL) == 0) ink = INK_DIM;
    size_t padding = column.width - text_width(piece) - is_cut;
    text_repeat(out, " ", 1 + (column.is_number ? padding : 0));
    paint(out, frame->look, ink, piece);
    if (is_cut) paint(out, frame->look, INK_DIM, text_of(glyph(frame->look, "…", "~")));
    text_repeat(out, " ", 1 + (column.is_number ? 0 : padding));
    size_t taken = is_cut ? rest->size : piece.size;
    *rest = (weir_text){rest->data + taken, rest->size - taken};
}

static const char *write_cells(const Frame *frame, const char *row, Ink ink, Text *out) {
    weir_text *rests = checked(calloc(frame->column_count + 1, sizeof *rests));
    for (size_t i = 0; i < frame->column_count; i++) rests[i] = next_cell(&row);
    for (bool goes_on = true; goes_on;) {
        goes_on = false;
        for (size_t i = 0; i < frame->shown_count; i++) {
            write_edge(frame, false, out);
            write_cell(frame, frame->columns[i], &rests[i], ink, out);
            goes_on |= rests[i].size > 0;
        }
        write_edge(frame, frame->shown_count < frame->column_count, out);
        text_put(out, "\n");
    }
    free(rests);
    return row;
}

void frame_open(const Frame *frame, Text *out) {
    write_rule(frame, "╭", "┬", "╮", out);
    write_cells(frame, frame->header.data, INK_BOLD, out);
    write_rule(frame, "├", "┼", "┤", out);
}

const char *frame_write_row(const Frame *frame, const char *row, Text *out) {
    return write_cells(frame, row, INK_PLAIN, out);
}

void frame_write_gap(const Frame *frame, size_t hidden_rows, Text *out) {
    size_t inside = 0;
    for (size_t i = 0; i < frame->shown_count; i++)
        inside += frame->columns[i].width + CELL_MARGIN - !i;
    Text note = {0};
    text_printf(&note, " %s more row%s ", amount_exact(hidden_rows).text, plural(hidden_rows));
    size_t padding = inside > note.size ? inside - note.size : 0;
    write_edge(frame, true, out);
    text_repeat(out, " ", padding / 2);
    paint(out, frame->look, INK_DIM, text_view(&note));
    text_repeat(out, " ", padding - padding / 2);
    if (inside >= note.size) write_edge(frame, true, out);
    text_put(out, "\n");
    text_free(&note);
}

void frame_close(const Frame *frame, Text *out) {
    write_rule(frame, "╰", "┴", "╯", out);
}
