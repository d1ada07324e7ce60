#include "base/zone_rules.h"

#include <algorithm>
#include <cctz/time_zone.h>
#include <cctz/zone_info_source.h>
#include <cstdlib>
#include <cstring>
#include <type_traits>
#include <unistd.h>

/* The build machine's database; cmake/zones.cmake has its form. */
extern "C" const char weir_zones[];

namespace {

using Source = std::unique_ptr<cctz::ZoneInfoSource>;

class BuiltInZone : public cctz::ZoneInfoSource {
  public:
    BuiltInZone(const char *bytes, size_t size) : next(bytes), left(size) {}

    size_t Read(void *out, size_t size) override {
        size = std::min(size, left);
        std::memcpy(out, next, size);
        Skip(size);
        return size;
    }

    int Skip(size_t size) override {
        size = std::min(size, left);
        next += size;
        left -= size;
        return 0;
    }

  private:
    const char *next;
    size_t left;
};

struct Bytes {
    const char *data;
    size_t size;
};

/* Empty if there is none. */
Bytes find_built_in(const std::string &name) {
    struct {
        uint32_t offset, size;
    } place{};
    for (const char *entry = weir_zones; *entry; entry += std::strlen(entry) + 1 + sizeof place) {
        if (name != entry) continue;
        std::memcpy(&place, entry + name.size() + 1, sizeof place);
        return {weir_zones + place.offset, place.size};
    }
    return {};
}

/* The system's files come first, since they are kept up to date. */
Source open_zone(const std::string &name,
                 const std::function<Source(const std::string &)> &system) {
    if (Source found = system(name)) return found;
    Bytes bytes = find_built_in(name);
    return bytes.size ? std::make_unique<BuiltInZone>(bytes.data, bytes.size) : nullptr;
}

/* Where cctz looks. */
std::string system_path(const char *name) {
    if (*name == '/') return name;
    const char *folder = std::getenv("TZDIR");
    return std::string(folder && *folder ? folder : "/usr/share/zoneinfo") + '/' + name;
}

} // namespace

cctz_extension::ZoneInfoSourceFactory cctz_extension::zone_info_source_factory = open_zone;

static_assert(sizeof(cctz::time_zone) == sizeof(ZoneRules) &&
                  std::is_trivially_copyable<cctz::time_zone>::value,
              "a time_zone is a plain handle");

bool zone_rules_load(const char *name, ZoneRules *out) {
    /* cctz never forgets a name that it was asked for, and names may come from rows. */
    if (access(system_path(name).c_str(), R_OK) != 0 && !find_built_in(name).size) return false;
    cctz::time_zone zone;
    if (!cctz::load_time_zone(name, &zone)) return false;
    std::memcpy(out, &zone, sizeof zone);
    return true;
}

ZoneRule zone_rules_at(ZoneRules rules, int64_t seconds) {
    cctz::time_zone zone;
    std::memcpy(static_cast<void *>(&zone), &rules, sizeof zone);
    auto found = zone.lookup(cctz::time_point<cctz::seconds>(cctz::seconds(seconds)));
    return {found.offset, found.abbr};
}
