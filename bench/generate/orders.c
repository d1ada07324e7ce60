/* orders.c: the changes to a table of orders, as Debezium reports them from PostgreSQL. */
#include <inttypes.h>

#include "inputs.h"
#include "text.h"

enum { OPEN_ORDERS = 20000 };
typedef enum { NONE, PLACED, PAID, SHIPPED, DELIVERED } Stage;

typedef struct {
    Stage stage;
    int64_t id, customer, product, quantity, cents, updated_ms;
} Order;

static void put_order(Text *line, const Order *order) {
    static const char *const stages[] = {"", "placed", "paid", "shipped", "delivered"};
    if (order->stage == NONE) {
        put(line, "null");
        return;
    }
    put_format(line,
               "{\"id\":%" PRId64 ",\"customer\":%" PRId64 ",\"product\":\"SKU-%05" PRId64
               "\",\"quantity\":%" PRId64 ",\"amount\":",
               order->id, order->customer, order->product, order->quantity);
    put_cents(line, order->cents);
    put_format(line, ",\"status\":\"%s\",\"updated_ms\":%" PRId64 "}", stages[order->stage],
               order->updated_ms);
}

static void put_change(Text *line, const Order *before, const Order *after, int64_t n) {
    put(line, "{\"before\":");
    put_order(line, before);
    put(line, ",\"after\":");
    put_order(line, after);
    put_format(line,
               ",\"source\":{\"version\":\"2.7.0.Final\",\"connector\":\"postgresql\","
               "\"name\":\"shop\",\"ts_ms\":%" PRId64 ",\"snapshot\":\"false\",\"db\":\"shop\","
               "\"schema\":\"public\",\"table\":\"orders\",\"txId\":%" PRId64 ",\"lsn\":%" PRId64
               ",\"xmin\":null},\"op\":\"%s\",\"ts_ms\":%" PRId64 ",\"transaction\":null}\n",
               after->updated_ms, 700 + n, 24023128 + n * 184,
               before->stage == NONE  ? "c"
               : after->stage == NONE ? "d"
                                      : "u",
               after->updated_ms + 12);
}

/* An order goes through its stages, unless it is cancelled and so deleted. */
static Order changed(Order order, Random *random, int64_t n) {
    order.updated_ms = START_MS + n * 1000 / ROWS_PER_SECOND;
    if (order.stage != NONE) {
        order.stage = below(random, 20) ? (Stage)(order.stage + 1) : NONE;
        return order;
    }
    order.stage = PLACED;
    order.id = n;
    order.customer = below(random, 100000);
    order.product = skewed(random, 13);
    order.quantity = skewed(random, 3);
    order.cents = order.quantity * (199 + below(random, 20000));
    return order;
}

void write_orders(int64_t count, Random *random, int variant) {
    (void)variant;
    Order open[OPEN_ORDERS] = {0};
    Text line = {0};
    for (int64_t n = 0; n < count; n++) {
        Order *order = &open[below(random, OPEN_ORDERS)];
        Order after = changed(*order, random, n);
        put_change(&line, order, &after, n);
        print(&line);
        *order = after.stage == DELIVERED ? (Order){0} : after;
    }
}
