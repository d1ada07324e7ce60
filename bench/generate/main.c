/* main.c: writes a seeded benchmark input to standard output. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "inputs.h"

typedef struct {
    const char *name;
    Writer *write;
    int variant;
} Input;

static const Input inputs[] = {
    {"auctions", write_auctions, AUCTIONS_PLAIN},
    {"auctions-shuffled", write_auctions, AUCTIONS_SHUFFLED},
    {"auctions-unknown", write_auctions, AUCTIONS_UNKNOWN},
    {"auctions-spaced", write_auctions, AUCTIONS_SPACED},
    {"auctions-escaped", write_auctions, AUCTIONS_ESCAPED},
    {"auctions-chinese", write_auctions, AUCTIONS_CHINESE},
    {"auctions-millis", write_auctions, AUCTIONS_MILLIS},
    {"clicks-skewed", write_clicks, CLICKS_SKEWED},
    {"clicks-distinct", write_clicks, CLICKS_DISTINCT},
    {"documents", write_documents, 0},
    {"orders", write_orders, 0},
    {"sensors", write_sensors, 0},
    {"tickets", write_tickets, 0},
    {"wide-json", write_wide, WIDE_JSON},
    {"wide-csv", write_wide, WIDE_CSV},
    {0},
};

int main(int argc, char **argv) {
    for (const Input *input = inputs; argc == 4 && input->name; input++) {
        if (strcmp(argv[1], input->name) != 0) continue;
        Random random = {strtoull(argv[3], NULL, 10)};
        input->write(strtoll(argv[2], NULL, 10), &random, input->variant);
        return fflush(stdout) != 0 || ferror(stdout);
    }
    fputs("usage: generate INPUT COUNT SEED\ninputs:", stderr);
    for (const Input *input = inputs; input->name; input++) fprintf(stderr, " %s", input->name);
    fputs("\n", stderr);
    return 2;
}
