#include "plan/catalog.h"

#define DEFAULT_DATABASE "default_database"

Catalog catalog_make(Arena *arena) {
    Catalog catalog = {.arena = arena};
    catalog.current = catalog_add_database(&catalog, DEFAULT_DATABASE);
    return catalog;
}

Status catalog_check_name(const AstName *catalog_name, Error *err) {
    if (strcmp(catalog_name->text, CATALOG_NAME) == 0) return OK;
    error_describe(err, ERR_SQL, catalog_name->span, "the catalog `%s` does not exist",
                   catalog_name->text);
    error_hint(err, "the only catalog is `" CATALOG_NAME "`");
    return ERR_SQL;
}

Database *catalog_add_database(Catalog *catalog, const char *name) {
    Database *database = ARENA_NEW(catalog->arena, Database);
    database->name = name;
    LIST_PUSH(catalog->arena, &catalog->databases, database);
    return database;
}

void catalog_remove_database(Catalog *catalog, const Database *database) {
    size_t at = 0;
    while (catalog->databases.items[at] != database) at++;
    catalog->databases.items[at] = catalog->databases.items[--catalog->databases.count];
}

static Status refuse_long_path(AstNameList path, Error *err) {
    return error_set(err, ERR_SQL, ast_names_span(&path), "this name has too many parts");
}

Status catalog_find_database(const Catalog *catalog, AstNameList path, bool required,
                             Database **out, Error *err) {
    if (path.count > 2) return refuse_long_path(path, err);
    if (path.count == 2) TRY(catalog_check_name(&path.items[0], err));
    const AstName *name = &path.items[path.count - 1];
    Nearest nearest = {.wanted = name->text};
    for (size_t i = 0; i < catalog->databases.count; i++) {
        *out = catalog->databases.items[i];
        if (strcmp((*out)->name, name->text) == 0) return OK;
        if (required) nearest_offer(&nearest, (*out)->name);
    }
    *out = NULL;
    if (!required) return OK;
    error_describe(err, ERR_SQL, name->span, "the database `%s` does not exist", name->text);
    if (nearest.best) error_hint(err, "did you mean `%s`?", nearest.best);
    return ERR_SQL;
}

Status catalog_qualify(const Catalog *catalog, Database *current, AstNameList path,
                       CatalogName *out, Error *err) {
    if (path.count > 3) return refuse_long_path(path, err);
    *out = (CatalogName){current, path.items[path.count - 1].text, ast_names_span(&path)};
    path.count--;
    return path.count ? catalog_find_database(catalog, path, true, &out->database, err) : OK;
}

CatalogEntry *catalog_find_exactly(CatalogName name, bool temporary) {
    int place = name_map_get(&name.database->places[temporary], name.name);
    return place < 0 ? NULL : name.database->entries.items[place];
}

CatalogEntry *catalog_find(CatalogName name) {
    CatalogEntry *temporary = catalog_find_exactly(name, true);
    return temporary ? temporary : catalog_find_exactly(name, false);
}

Status catalog_refuse_missing(const Catalog *catalog, CatalogName name, Error *err) {
    error_describe(err, ERR_SQL, name.span, "there is no table or view `%s`", name.name);
    Nearest nearest = {.wanted = name.name};
    for (size_t i = 0; i < name.database->entries.count; i++)
        nearest_offer(&nearest, name.database->entries.items[i]->name);
    if (nearest.best) error_hint(err, "did you mean `%s`?", nearest.best);
    for (size_t i = 0; i < catalog->databases.count; i++) {
        name.database = catalog->databases.items[i];
        if (catalog_find(name))
            error_hint(err, "did you mean `%s`.`%s`?", name.database->name, name.name);
    }
    return ERR_SQL;
}

Status catalog_lookup(const Catalog *catalog, Database *current, AstNameList path,
                      CatalogEntry **out, Error *err) {
    CatalogName name;
    TRY(catalog_qualify(catalog, current, path, &name, err));
    *out = catalog_find(name);
    return *out ? OK : catalog_refuse_missing(catalog, name, err);
}

static const char *kind_name(bool view) {
    return view ? "view" : "table";
}

Status catalog_check_free(CatalogName name, bool temporary, Error *err) {
    const CatalogEntry *entry = catalog_find_exactly(name, temporary);
    if (!entry) return OK;
    error_describe(err, ERR_SQL, name.span, "the %s `%s` already exists", kind_name(entry->view),
                   name.name);
    error_hint(err, "drop it first, or choose another name");
    return ERR_SQL;
}

Status catalog_check_kind(const CatalogEntry *entry, bool view, Span span, Error *err) {
    if ((entry->view != NULL) == view) return OK;
    return error_set(err, ERR_SQL, span, "`%s` is a %s, not a %s", entry->name, kind_name(!view),
                     kind_name(view));
}

CatalogFunction *catalog_find_function(const Catalog *catalog, CatalogName name, bool temporary) {
    for (size_t i = 0; i < catalog->functions.count; i++) {
        CatalogFunction *entry = &catalog->functions.items[i];
        if (entry->database == name.database && entry->temporary == temporary &&
            str_equal_nocase(str_of(entry->function->name), str_of(name.name)))
            return entry;
    }
    return NULL;
}

bool catalog_has_functions_in(const Catalog *catalog, const Database *database) {
    for (size_t i = 0; i < catalog->functions.count; i++)
        if (catalog->functions.items[i].database == database) return true;
    return false;
}

/* Returns the place that it had. */
static int move_entry(Catalog *catalog, const CatalogEntry *entry, int place) {
    return name_map_put(catalog->arena, &entry->database->places[entry->temporary], entry->name,
                        place);
}

void catalog_add(Catalog *catalog, CatalogEntry entry) {
    move_entry(catalog, &entry, (int)entry.database->entries.count);
    LIST_PUSH(catalog->arena, &entry.database->entries,
              arena_copy(catalog->arena, &entry, sizeof entry));
}

void catalog_remove(Catalog *catalog, const CatalogEntry *entry) {
    Database *database = entry->database;
    int place = move_entry(catalog, entry, -1);
    CatalogEntry *last = database->entries.items[--database->entries.count];
    database->entries.items[place] = last;
    if (last != entry) move_entry(catalog, last, place);
}

const char *catalog_label(Arena *arena, const CatalogEntry *entry) {
    if (strcmp(entry->database->name, DEFAULT_DATABASE) == 0) return entry->name;
    return arena_printf(arena, "%s.%s", entry->database->name, entry->name);
}
