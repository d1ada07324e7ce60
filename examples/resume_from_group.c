/* Shows the orders in a topic, and remembers its place in a consumer group: the first run starts at
 * the beginning, and each later one goes on where the last stopped. Runs until you press Ctrl-C.
 *
 *     KAFKA=localhost:9092 TOPIC=orders GROUP=order-viewer build/examples/resume_from_group
 */
#include "console.h"

#include <weir/stream.h>

int main(void) {
    weir_session *session = console_open();
    weir_kafka_source orders = {
        .servers = setting("KAFKA", "localhost:9092"),
        .topics = WEIR_NAMES(setting("TOPIC", "orders")),
        .group = setting("GROUP", "order-viewer"),

        /* This, and not the property auto.offset.reset below, says where a new group starts. */
        .start = {WEIR_COMMITTED, .otherwise = WEIR_EARLIEST},

        /* An offset is committed only once the rows before it have been printed. */
        .properties =
            WEIR_OPTIONS({"enable.auto.commit", "true"}, {"auto.commit.interval.ms", "1000"},
                         {"auto.offset.reset", "latest"}),

        /* {"id": 1, "item": "kettle", "amount": 24.90} */
        .format = "json",
        .columns = "id BIGINT, item STRING, amount DECIMAL(10, 2)",
    };
    weir_print(weir_from_kafka(session, &orders), "order");
    return console_run(session);
}
