#include "api/chain.h"

#include "api/error_report.h"
#include "api/session.h"
#include "plan/copy.h"
#include "plan/statement/session.h"

static bool is_handle(const Handle *handle) {
    return handle && handle->kind >= HANDLE_STREAM && handle->kind < HANDLE_END;
}

static const char *kind_name(HandleKind kind) {
    static const char *const names[] = {"stream", "table"};
    return names[kind - HANDLE_STREAM];
}

/* Scans carry over from step to step, so that a table that a job reads twice is decoded once. Views
 * do not: the names in them may have come to mean something else. */
static void renew_binder(weir_session *session) {
    Binder *binder = &session->chain.binder;
    Binder old = *binder;
    *binder = planner_binder(session->planner, &session->arena);
    if (old.plan.settings != binder->plan.settings) return;
    binder->bound = old.bound;
    binder->bound.count = 0;
    for (size_t i = 0; i < old.bound.count; i++) {
        BoundEntry *bound = old.bound.items[i];
        if (bound->table && bound->table == bound->entry->table && bound->relation.node)
            binder->bound.items[binder->bound.count++] = bound;
    }
}

Step step_in(weir_session *session, const char *call) {
    if (!session || !session_is_free(session)) return (Step){0};
    Chain *chain = &session->chain;
    Step step = {.session = session, .arena = &session->arena};
    if (chain->mistake.status != OK) return step;
    Script *place = ARENA_NEW(step.arena, Script);
    *place = (Script){arena_printf(step.arena, "step %zu, %s", ++chain->steps, call), .text = ""};
    renew_binder(session);
    step.live = true;
    step.binder = &chain->binder;
    step.plan = &chain->binder.plan;
    step.span = (Span){.script = place};
    step.err = &chain->mistake;
    return step;
}

Step step_on(const void *handle, HandleKind kind, const char *call) {
    const Handle *given = handle;
    Step step = step_in(is_handle(given) ? given->session : NULL, call);
    Status status = step.live ? step_check(&step, handle, kind) : OK;
    if (status != OK) step_end(&step, status);
    return step;
}

Status step_check(const Step *step, const void *handle, HandleKind kind) {
    const Handle *given = handle;
    const char *wanted = kind_name(kind);
    if (!given) return STEP_FAIL(step, "expected a %s, found NULL", wanted);
    if (!is_handle(given)) return STEP_FAIL(step, "expected a %s, found no handle", wanted);
    if (given->kind != kind)
        return STEP_FAIL(step, "expected a %s, found a %s", wanted, kind_name(given->kind));
    if (given->session != step->session)
        return STEP_FAIL(step, "the %s belongs to another session", wanted);
    if (!given->complete)
        return STEP_FAIL(step, "the %s was not built, because of an earlier mistake", wanted);
    if (!given->relation.node) return OK;
    return plan_check_reuse(given->settings, step->plan->settings, step->span, step->err);
}

void *step_make(Step *step, HandleKind kind, size_t size) {
    if (!step->session) return NULL;
    step->made = arena_zeroed(step->arena, size);
    *step->made = (Handle){.kind = kind, .session = step->session};
    return step->made;
}

void step_end(Step *step, Status status) {
    Handle *made = step->made;
    step->live = false;
    if (status == OK && made && made->relation.node)
        status = relation_check_size(step->plan, made->relation, step->span, step->err);
    if (status == OK) {
        step->err->status = OK; /* A binder may have tried something that did not work. */
        if (!made) return;
        made->complete = true;
        made->settings = step->plan->settings;
        return;
    }
    const char *name = step->span.script->name;
    const Script *place = step->err->span.script;
    if (!place || place->name != name) error_context(step->err, "%s", name);
    step->err->status = status;
}

weir_status step_status(const Step *step) {
    return step->session ? public_status(step->session->chain.mistake.status) : WEIR_ERROR_SQL;
}

const char *step_copy(const Step *step, const char *text) {
    return text ? arena_cstr(step->arena, str_of(text)) : NULL;
}

Status chain_report(weir_session *session, Error *err) {
    Chain *chain = &session->chain;
    if (chain->mistake.status == OK) return OK;
    *err = chain->mistake;
    chain->mistake.status = OK;
    chain->sinks.count = 0;
    return err->status;
}
