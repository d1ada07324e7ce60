/* inputs.h: the inputs that the generator can write. bench/workloads/NAME.ddl describes each.
 *
 * Rows are out of order by less than the watermark delays in the .ddl files, so none is late.
 */
#pragma once

#include <stdint.h>

#include "random.h"

enum { ROWS_PER_SECOND = 10000, DISORDER_MS = 3000 };
static const int64_t START_MS = 1767225600000;

/* The event time of row `n`. */
static inline int64_t time_of(int64_t n, Random *random) {
    return START_MS + n * 1000 / ROWS_PER_SECOND - below(random, DISORDER_MS);
}

/* Writes `count` rows to standard output. `variant` is one of those declared with it, or 0. */
typedef void Writer(int64_t count, Random *random, int variant);

/* JSON lines in the Nexmark model (1 person : 3 auctions : 46 bids, hot keys). */
Writer write_auctions;
enum {
    AUCTIONS_PLAIN,
    AUCTIONS_SHUFFLED, /* The keys of every object are in an order drawn anew. */
    AUCTIONS_UNKNOWN,  /* With fields that the table does not declare, some of them optional. */
    AUCTIONS_SPACED,   /* With white space around every token. */
    AUCTIONS_ESCAPED,  /* Slashes, and all that is not ASCII, are escaped. */
    AUCTIONS_CHINESE,
    AUCTIONS_MILLIS, /* Times are epoch milliseconds, for an engine that needs them so. */
};

/* Machine telemetry of 200 columns, a few of them null. */
Writer write_wide;
enum { WIDE_JSON, WIDE_CSV };

/* CSV page views. */
Writer write_clicks;
enum {
    CLICKS_SKEWED,   /* Of a million visitors, the first has 5% of the rows, the first 1000 half. */
    CLICKS_DISTINCT, /* There are five visitors for every six rows, in scattered order. */
};

Writer write_sensors;   /* CSV lines "id,epoch seconds,temperature". */
Writer write_documents; /* Crawled pages as JSON lines of about 100 KB. */
Writer write_tickets;   /* A help desk's export: CSV with all text in quotes. */
Writer write_orders;    /* Debezium's JSON for a table of orders: inserts, updates and deletes. */
