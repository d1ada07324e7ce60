/* auctions.c: the events of an auction site, in the ways that different programs write JSON. */
#include <assert.h>
#include <inttypes.h>

#include "inputs.h"
#include "text.h"

enum { MAX_MEMBERS = 10 };

typedef struct {
    int variant;
    Random *random;
    Random *layout; /* For the order of keys and for unknown fields, which so change no value. */
} Site;

/* Each member is a "key":value. */
typedef struct {
    const Site *site;
    size_t count;
    Text members[MAX_MEMBERS];
} Object;

static void put_object(Text *text, const Object *object) {
    const Site *site = object->site;
    size_t order[MAX_MEMBERS] = {0};
    for (size_t i = 0; i < object->count; i++) {
        size_t place = i;
        if (site->variant == AUCTIONS_SHUFFLED) place = (size_t)below(site->layout, (int64_t)i + 1);
        order[i] = order[place];
        order[place] = i;
    }
    const char *space = site->variant == AUCTIONS_SPACED ? " " : "";
    for (size_t i = 0; i < object->count; i++) {
        put(text, i ? "," : "{");
        put(text, space);
        put_bytes(text, object->members[order[i]].bytes, object->members[order[i]].size);
    }
    put(text, space);
    put(text, "}");
}

static Text *add(Object *object, const char *key) {
    assert(object->count < MAX_MEMBERS);
    Text *member = &object->members[object->count++];
    member->size = 0;
    put(member, "\"");
    put(member, key);
    put(member, object->site->variant == AUCTIONS_SPACED ? "\" : " : "\":");
    return member;
}

static void put_letters(Text *text, Random *random, int64_t count) {
    static const char *const rare[] = {"\\\"", "\\n", "é", "水", "\\u00fc"};
    for (; count > 0; count--) {
        if (below(random, 2000) == 0) {
            put(text, PICK(random, rare));
        } else {
            char letter = (char)(below(random, 7) ? 'a' + below(random, 26) : ' ');
            put_bytes(text, &letter, 1);
        }
    }
}

static void add_text(Object *object, const char *key, int64_t mean_length) {
    Random *random = object->site->random;
    Text *member = add(object, key);
    int64_t length = mean_length / 2 + below(random, mean_length);
    put(member, "\"");
    switch (object->site->variant) {
    case AUCTIONS_ESCAPED: put_prose(member, random, PROSE_ESCAPED, length); break;
    case AUCTIONS_CHINESE: put_prose(member, random, PROSE_CHINESE, length); break;
    default: put_letters(member, random, length); break;
    }
    put(member, "\"");
}

static void add_time(Object *object, const char *key, int64_t ms) {
    Text *member = add(object, key);
    if (object->site->variant == AUCTIONS_MILLIS) {
        put_number(member, ms);
    } else {
        put(member, "\"");
        put_time(member, ms);
        put(member, "\"");
    }
}

/* What tracing and analytics libraries add to an event. */
static void add_unknown_fields(Object *event) {
    static const char *const systems[] = {"iOS", "Android", "Windows", "macOS"};
    static const char *const trials[] = {"[]", "[\"new-cart\"]", "[\"new-cart\",\"dark-mode\"]"};
    Random *layout = event->site->layout;
    put_format(add(event, "trace_id"), "\"%016" PRIx64 "\"", layout->state);
    if (below(layout, 4)) {
        const char *system = PICK(layout, systems);
        put_format(add(event, "client"), "{\"os\":\"%s\",\"screen\":[%d,1080],\"mobile\":%s}",
                   system, 720 + (int)below(layout, 1200), system == systems[0] ? "true" : "false");
    }
    if (below(layout, 2)) put(add(event, "experiments"), PICK(layout, trials));
    if (below(layout, 10) == 0) put(add(event, "retry_of"), "null");
}

/* One of the last `window` ids; `hot_percent` of the time, the one that is popular now. */
static int64_t recent(Random *random, int64_t newest, int64_t window, int64_t hot_percent) {
    if (below(random, 100) < hot_percent) return newest / 100 * 100;
    return newest - below(random, newest + 1 < window ? newest + 1 : window);
}

static void make_person(Object *person, Random *random, int64_t id) {
    static const char *const states[] = {"AZ", "CA", "ID", "OR", "WA", "WY"};
    put_number(add(person, "id"), id);
    put_format(add(person, "state"), "\"%s\"", PICK(random, states));
    add_text(person, "name", 12);
    add_text(person, "city", 9);
    add_text(person, "note", 120);
}

static void make_auction(Object *auction, Random *random, int64_t id, int64_t ms) {
    put_number(add(auction, "id"), id);
    put_number(add(auction, "seller"), recent(random, id / 3, 1000, 75));
    put_number(add(auction, "category"), 10 + below(random, 5));
    put_number(add(auction, "reserve"), price(random));
    add_time(auction, "expires", ms + 1000 + below(random, 8000));
    add_text(auction, "item", 16);
    add_text(auction, "note", 380);
}

static void make_bid(Object *bid, Random *random, int64_t newest_person) {
    static const char *const channels[] = {"Apple", "Google", "Facebook", "Baidu"};
    put_number(add(bid, "auction"), recent(random, newest_person * 3 + 2, 100, 50));
    put_number(add(bid, "bidder"), recent(random, newest_person, 1000, 75));
    put_number(add(bid, "price"), price(random));
    int64_t partner = below(random, 10000);
    int64_t shelf = below(random, 500);
    if (below(random, 2)) {
        put_format(add(bid, "channel"), "\"%s\"", PICK(random, channels));
    } else {
        put_format(add(bid, "channel"), "\"partner-%" PRId64 "\"", partner);
    }
    Text *url = add(bid, "url");
    if (bid->site->variant == AUCTIONS_ESCAPED) {
        put_format(url, "\"https:\\/\\/shop.example\\/lots\\/s%" PRId64 "\\/view?q=1", shelf);
    } else {
        put_format(url, "\"https://shop.example/lots/s%" PRId64 "/view?q=1", shelf);
    }
    if (below(random, 10)) put_format(url, "&partner=%" PRId64, partner);
    put(url, "\"");
    add_text(bid, "note", 60);
}

static void print_event(const Site *site, int64_t n) {
    enum { PERSON, AUCTION, BID };
    static const char *const kinds[] = {"person", "auction", "bid"};
    int64_t ms = time_of(n, site->random);
    int64_t person = n / 50;
    int64_t slot = n % 50;
    int kind = slot == 0 ? PERSON : slot <= 3 ? AUCTION : BID;

    Object detail, event;
    Text line;
    detail.site = event.site = site;
    detail.count = event.count = line.size = 0;
    switch (kind) {
    case PERSON: make_person(&detail, site->random, person); break;
    case AUCTION: make_auction(&detail, site->random, person * 3 + slot - 1, ms); break;
    default: make_bid(&detail, site->random, person); break;
    }
    put_number(add(&event, "kind"), kind);
    if (site->variant == AUCTIONS_UNKNOWN) {
        add_unknown_fields(&event);
        put_cents(add(&detail, "risk_score"), below(site->layout, 100));
    }
    put_object(add(&event, kinds[kind]), &detail);
    add_time(&event, "ts", ms);
    put_object(&line, &event);
    put(&line, "\n");
    print(&line);
}

void write_auctions(int64_t count, Random *random, int variant) {
    Random layout = {~random->state};
    Site site = {variant, random, &layout};
    for (int64_t n = 0; n < count; n++) print_event(&site, n);
}
