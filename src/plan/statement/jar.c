#include "plan/statement/jar.h"

#include "base/cursor.h"
#include "connector/connector.h"
#include "format/format.h"

/* Whether a name such as flink-sql-connector-kafka-4.0.0.jar has this word. */
static bool has_word(const char *name, const char *word) {
    for (const char *at = name; (at = strcasestr(at, word)); at++)
        if ((at == name || !is_letter(at[-1])) && !is_letter(at[strlen(word)])) return true;
    return false;
}

static const char *built_in_part(const char *name) {
    static const char *const others[] = {"postgresql", "mysql", "mariadb", "jedis", "files"};
    /* These read a database's log, which is another connector than 'jdbc'. */
    if (has_word(name, "cdc")) return NULL;
    for (const Connector *const *connector = connectors; *connector; connector++)
        if (has_word(name, (*connector)->name)) return (*connector)->name;
    for (const Format *const *format = formats; *format; format++)
        if (has_word(name, (*format)->name)) return (*format)->name;
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (has_word(name, others[i])) return others[i];
    return NULL;
}

void report_added_jar(const Reporter *reporter, AstName path) {
    /* The rest of a URL may hold a password. */
    Str whole = {path.text, strcspn(path.text, "?")};
    const char *slash = memrchr(whole.data, '/', whole.size);
    Excerpt name = str_excerpt(slash ? str_from(whole, (size_t)(slash + 1 - whole.data)) : whole);
    const char *part = built_in_part(name.text);
    if (part) {
        report_note(reporter, "ADD JAR: %s is not needed; %s support is built in", name.text, part);
    } else {
        report_warning(reporter,
                       "ADD JAR: %s is not loaded, since weir runs no Java; a statement that needs "
                       "it will be refused",
                       name.text);
    }
}
