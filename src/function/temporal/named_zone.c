#include "function/temporal/named_zone.h"

static const char *const short_ids[][2] = {
    {"ACT", "Australia/Darwin"},
    {"AET", "Australia/Sydney"},
    {"AGT", "America/Argentina/Buenos_Aires"},
    {"ART", "Africa/Cairo"},
    {"AST", "America/Anchorage"},
    {"BET", "America/Sao_Paulo"},
    {"BST", "Asia/Dhaka"},
    {"CAT", "Africa/Harare"},
    {"CNT", "America/St_Johns"},
    {"CST", "America/Chicago"},
    {"CTT", "Asia/Shanghai"},
    {"EAT", "Africa/Addis_Ababa"},
    {"ECT", "Europe/Paris"},
    {"IET", "America/Indiana/Indianapolis"},
    {"IST", "Asia/Kolkata"},
    {"JST", "Asia/Tokyo"},
    {"MIT", "Pacific/Apia"},
    {"NET", "Asia/Yerevan"},
    {"NST", "Pacific/Auckland"},
    {"PLT", "Asia/Karachi"},
    {"PNT", "America/Phoenix"},
    {"PRT", "America/Puerto_Rico"},
    {"PST", "America/Los_Angeles"},
    {"SST", "Pacific/Guadalcanal"},
    {"VST", "Asia/Ho_Chi_Minh"},
    /* The names of summer time that dates carry. */
    {"EDT", "-04:00"},
    {"CDT", "-05:00"},
    {"MDT", "-06:00"},
    {"PDT", "-07:00"},
    {"CEST", "+02:00"},
};

const Zone *named_zone_load(Arena *arena, Str name) {
    for (size_t i = 0; i < COUNT_OF(short_ids); i++)
        if (str_equal(name, str_of(short_ids[i][0]))) return zone_load(arena, short_ids[i][1]);
    return memchr(name.data, 0, name.size) ? NULL : zone_load(arena, arena_cstr(arena, name));
}

static Status make_zone(const Call *call, Arena *arena, Str name, void **out, Error *err) {
    (void)call, (void)err;
    NamedZone named = {.zone = named_zone_load(arena, name)};
    *out = named.zone ? arena_copy(arena, &named, sizeof named) : NULL;
    return OK;
}

NamedZone *named_zone_find(ZoneFinder *finder, const Call *call, Str name) {
    /* The rows of a constant are all one view. */
    if (name.data == finder->last_name.data && name.size == finder->last_name.size)
        return finder->last;
    void *found;
    if (memo_find(finder->memo, call, 0, name, make_zone, &found, NULL) != OK) return NULL;
    finder->last_name = name;
    return finder->last = found;
}
