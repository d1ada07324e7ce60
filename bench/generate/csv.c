/* csv.c: the narrow CSV inputs. */
#include <inttypes.h>
#include <stdio.h>

#include "inputs.h"
#include "text.h"

void write_sensors(int64_t count, Random *random, int variant) {
    enum { SENSORS = 10000 };
    (void)variant;
    for (int64_t n = 0; n < count; n++) {
        int64_t id = below(random, SENSORS);
        int64_t second = START_MS / 1000 + n / ROWS_PER_SECOND - below(random, 3);
        double temperature = (double)(below(random, 600) - 100) / 10;
        printf("sensor_%" PRId64 ",%" PRId64 ",%.1f\n", id, second, temperature);
    }
}

/* Scatters the numbers below 2^40 over that range. No two meet. */
static int64_t scattered(int64_t number) {
    const uint64_t mask = ((uint64_t)1 << 40) - 1;
    uint64_t mixed = (uint64_t)number * 0x7f4a7c15f39U & mask;
    return (int64_t)((mixed ^ mixed >> 20) * 0x1ce4e5b9U & mask);
}

/* Every sixth row is of a visitor who has come before. */
static int64_t mostly_new_visitor(int64_t n, Random *random) {
    int64_t so_far = n - n / 6;
    return n % 6 == 5 ? below(random, so_far) : so_far;
}

void write_clicks(int64_t count, Random *random, int variant) {
    Text line = {0};
    for (int64_t n = 0; n < count; n++) {
        int64_t rank =
            variant == CLICKS_SKEWED ? skewed(random, 20) : mostly_new_visitor(n, random);
        int64_t visitor = scattered(rank);
        put_number(&line, visitor);
        put_format(&line, ",c-%010" PRIx64 ",/item/", visitor);
        put_number(&line, skewed(random, 14));
        put(&line, ",");
        put_number(&line, 50 + skewed(random, 16));
        put(&line, ",");
        put_number(&line, time_of(n, random));
        put(&line, "\n");
        print(&line);
    }
}

void write_tickets(int64_t count, Random *random, int variant) {
    static const char *const names[] = {"Smith, Anna", "Okafor, Ben",         "Müller, Clara",
                                        "Chen, Wei",   "O'Neil, \"\"Dee\"\"", "García, Luis"};
    static const char *const cities[] = {"Portland, OR", "Austin, TX", "Boise, ID", "Reno, NV"};
    static const char *const states[] = {"open", "pending", "solved", "closed"};
    (void)variant;
    Text line = {0};
    for (int64_t n = 0; n < count; n++) {
        put_format(&line, "%" PRId64 ",\"%s\",", 100000 + n, PICK(random, names));
        put_format(&line, "\"%" PRId64 " Main Street, ", 1 + below(random, 9000));
        put_format(&line, "%s\",", PICK(random, cities));
        put_format(&line, "\"%s\",\"", PICK(random, states));
        put_prose(&line, random, PROSE_CSV, 20 + below(random, 160));
        put(&line, "\",");
        put_cents(&line, below(random, 50000));
        put(&line, ",\"");
        put_time(&line, time_of(n, random));
        put(&line, "\"\n");
        print(&line);
    }
}
