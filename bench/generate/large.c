/* large.c: the inputs with large rows, of many columns or of long text. */
#include <inttypes.h>
#include <stdbool.h>

#include "inputs.h"
#include "text.h"

/* After its id and its time, a machine reports these six figures for each of its 33 units. */
enum { TEMPERATURE, LOAD, RPM, CYCLES, STATE, ALARM, FIGURES, UNITS = 33 };

static void put_figure(Text *line, Random *random, int figure, const char *quote) {
    static const char *const states[] = {"running", "running", "running", "idle", "maintenance"};
    switch (figure) {
    case TEMPERATURE: put_cents(line, 1500 + below(random, 8000)); break;
    case LOAD: put_cents(line, below(random, 100)); break;
    case RPM: put_number(line, below(random, 12000)); break;
    case CYCLES: put_number(line, price(random)); break;
    case STATE: put_format(line, "%s%s%s", quote, PICK(random, states), quote); break;
    default: put(line, below(random, 20) ? "false" : "true"); break;
    }
}

static void put_unit(Text *line, Random *random, int unit, bool json) {
    static const char *const names[] = {"temperature", "load", "rpm", "cycles", "state", "alarm"};
    for (int figure = 0; figure < FIGURES; figure++) {
        put(line, ",");
        if (json) put_format(line, "\"%s_%d\":", names[figure], unit);
        if (figure != STATE && below(random, 25) == 0) {
            put(line, json ? "null" : "");
        } else {
            put_figure(line, random, figure, json ? "\"" : "");
        }
    }
}

void write_wide(int64_t count, Random *random, int variant) {
    bool json = variant == WIDE_JSON;
    Text line = {0};
    for (int64_t n = 0; n < count; n++) {
        put(&line, json ? "{\"machine\":" : "");
        put_number(&line, below(random, 2000));
        put(&line, json ? ",\"ts\":\"" : ",");
        put_time(&line, time_of(n, random));
        put(&line, json ? "\"" : "");
        for (int unit = 1; unit <= UNITS; unit++) put_unit(&line, random, unit, json);
        put(&line, json ? "}\n" : "\n");
        print(&line);
    }
}

void write_documents(int64_t count, Random *random, int variant) {
    enum { PARAGRAPH_BYTES = 1000 };
    (void)variant;
    Text part = {0};
    for (int64_t n = 0; n < count; n++) {
        put_format(&part, "{\"id\":%" PRId64 ",\"site\":\"news-%" PRId64 ".example\",\"title\":\"",
                   n, skewed(random, 8));
        put_prose(&part, random, PROSE_PLAIN, 40);
        put(&part, "\",\"body\":\"");
        for (int64_t paragraphs = 50 + below(random, 100); paragraphs > 0; paragraphs--) {
            put_prose(&part, random, PROSE_JSON, PARAGRAPH_BYTES);
            put(&part, "\\n");
            print(&part);
        }
        put_format(&part, "\",\"status\":%d,\"ts\":\"", below(random, 10) ? 200 : 404);
        put_time(&part, time_of(n, random));
        put(&part, "\"}\n");
        print(&part);
    }
}
