/* load.c: finds a WEIR_FUNCTION in a shared object, which then stays open as long as the session.
 */
#include "api/function/function.h"
#include "plan/statement/session.h"

#include <dlfcn.h>

static void close_library(void *library) {
    dlclose(library);
}

static Status open_library(Arena *arena, AstName path, void **out, Error *err) {
    const char *file = path.text;
    if (str_starts_with(str_of(file), STR("file://"))) file += strlen("file://");
    /* Without a slash, dlopen would search the system's folders. */
    *out =
        dlopen(strchr(file, '/') ? file : arena_printf(arena, "./%s", file), RTLD_NOW | RTLD_LOCAL);
    if (*out) {
        arena_defer(arena, close_library, *out);
        return OK;
    }
    const char *cause = dlerror(); // NOLINT(concurrency-mt-unsafe): glibc keeps one per thread.
    error_describe(err, ERR_SQL, path.span, "cannot load %s", cause);
    error_hint(
        err, "%s",
        strstr(cause, "symbol: weir_")
            ? "link the object with -lweir, or a program that has weir built in with -rdynamic"
            : "build it with: cc -shared -fPIC functions.c -o functions.so");
    return ERR_SQL;
}

static Status find_definition(Arena *arena, void *library, AstName symbol, const char *path,
                              const weir_function **out, Error *err) {
    const unsigned *version =
        dlsym(library, arena_printf(arena, "weir_version_of_%s", symbol.text));
    *out = dlsym(library, arena_printf(arena, "weir_function_%s", symbol.text));
    if (!version || !*out) {
        error_describe(err, ERR_SQL, symbol.span, "%s has no function '%s'", path, symbol.text);
        error_hint(err, "define it there with WEIR_FUNCTION(%s) = {...};", symbol.text);
        return ERR_SQL;
    }
    if (*version == WEIR_FUNCTION_VERSION) return OK;
    error_describe(err, ERR_SQL, symbol.span,
                   "'%s' was built for version %u of weir's functions, and this is version %d",
                   symbol.text, *version, WEIR_FUNCTION_VERSION);
    error_hint(err, "build %s again, with the headers of weir %s", path, weir_version());
    return ERR_SQL;
}

Status function_load(void *context, const char *name, AstName symbol, AstName library,
                     const UserFunction **out, Error *err) {
    weir_session *session = context;
    Arena *arena = &session->arena;
    void *opened;
    const weir_function *given;
    TRY(open_library(arena, library, &opened, err));
    TRY(find_definition(arena, opened, symbol, library.text, &given, err));
    Binder binder = planner_binder(session->planner, arena);
    Step step = {
        .session = session, .arena = arena, .binder = &binder, .span = symbol.span, .err = err};
    if (function_define(&step, name, given, out) == OK) return OK;
    error_context(err, "in WEIR_FUNCTION(%s)", symbol.text);
    err->span = symbol.span;
    return ERR_SQL;
}
