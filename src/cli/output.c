#include "output.h"

int output_lines(Output *output, const Stream *stream, weir_text lines, Safety safety) {
    bool lacks_end = lines.size && lines.data[lines.size - 1] != '\n';
    if (!stream->look.is_terminal && !lacks_end) return screen_write(output->screen, stream, lines);
    Text whole = {0};
    if (stream->look.is_terminal) {
        text_add_safe(&whole, lines, safety);
    } else {
        text_add(&whole, lines);
    }
    if (lacks_end) text_put(&whole, "\n");
    int failure = screen_write(output->screen, stream, text_view(&whole));
    text_free(&whole);
    return failure;
}

/* A plan or a page is for reading, unless a form for programs was asked for. */
static bool shows_as_text(const Output *output, const weir_rows *rows) {
    return weir_rows_is_text(rows) &&
           (output->form == OUTPUT_TABLE || output->form == OUTPUT_CHANGELOG);
}

int output_rows(Output *output, weir_rows *rows) {
    static const weir_form forms[] = {
        [OUTPUT_CHANGELOG] = WEIR_FORM_CHANGELOG,
        [OUTPUT_CSV] = WEIR_FORM_CSV,
        [OUTPUT_JSON] = WEIR_FORM_JSON,
    };
    const Stream *out = &output->screen->out;
    if (shows_as_text(output, rows))
        return output_lines(output, out, weir_rows_value(rows, 0, 0), SAFE_LINES);
    if (output->form == OUTPUT_TABLE) return table_add(&output->table, rows, output->screen);
    weir_text lines;
    if (!weir_rows_format(rows, forms[output->form], &lines)) return 0;
    return output_lines(output, out, lines,
                        output->form == OUTPUT_JSON ? SAFE_JSON_LINES : SAFE_LINES);
}

int output_end_result(Output *output, const weir_rows *rows) {
    if (output->form != OUTPUT_TABLE || shows_as_text(output, rows)) return 0;
    return table_end(&output->table, rows, output->screen);
}
