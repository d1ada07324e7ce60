/* Runs two scripts on many machines. The second sees `t` as `restamped`, with watermarks that are
 * assigned after the source. */
#include "../../examples/console.h"

#include <weir/stream.h>
#include <weir/table.h>

int main(int count, char **arguments) {
    weir_session *session =
        weir_open(&(weir_options){.on_message = console_note, .distributed = true});
    if (!session || count != 3) return EXIT_FAILURE;
    weir_status status = weir_run(session, &(weir_script){.text = arguments[1]});
    if (status != WEIR_OK) return console_close(session, status);
    weir_table *rows = weir_sql_query(session, "SELECT k, at_s FROM t LIMIT 1000");
    weir_schema schema = {
        .added = WEIR_COLUMNS({.name = "ts", .expression = "TO_TIMESTAMP_LTZ(at_s, 0)"}),
        .watermark = {"ts", "ts"},
    };
    status = weir_create_temporary_view(weir_table_from_stream(weir_table_to_stream(rows), &schema),
                                        "restamped");
    if (status == WEIR_OK) status = weir_run(session, &(weir_script){.text = arguments[2]});
    return console_close(session, status);
}
