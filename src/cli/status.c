#include "status.h"

#include "totals.h"

#include <string.h>
#include <sys/param.h>

enum { MILESTONE_MS = 2000, SPIN_MS = 100, MOST_ITEMS = 16, SHORT_BAR = 10, LONG_BAR = 30 };

/* What gives way first on a narrow terminal is last here. */
typedef enum { RANK_HEAD, RANK_TROUBLE, RANK_FLOW, RANK_LAG, RANK_OUTPUT, RANK_DETAIL, RANKS } Rank;

typedef struct {
    Rank rank;
    Ink ink;
    Text value;        /* Safe. */
    const char *label; /* Follows it, dimly. */
    bool is_shown;
} Item;

typedef struct {
    Item items[MOST_ITEMS];
    size_t count;
} Items;

static Text *add_item(Items *items, Rank rank, Ink ink, const char *label) {
    items->items[items->count] = (Item){.rank = rank, .ink = ink, .label = label};
    return &items->items[items->count++].value;
}

static void add_trouble(Items *items, uint64_t count, const char *label) {
    if (count)
        text_printf(add_item(items, RANK_TROUBLE, INK_YELLOW, ""), "%s %s",
                    amount_rough((double)count).text, label);
}

/* In records a second. */
static double take_rate(Pace *pace, Milestone now) {
    if (now.elapsed_ms - pace->newer.elapsed_ms >= MILESTONE_MS) {
        pace->older = pace->newer;
        pace->newer = now;
    }
    int64_t span_ms = now.elapsed_ms - pace->older.elapsed_ms;
    if (span_ms <= 0 || now.records < pace->older.records) return 0;
    return 1000 * (double)(now.records - pace->older.records) / (double)span_ms;
}

static bool has_bar(const weir_job_metrics *job) {
    return job->phase == WEIR_PHASE_RUNNING && job->bounded && job->progress >= 0;
}

/* The time left is judged by all of the run so far, which keeps it steady. */
static void add_time(Items *items, const weir_job_metrics *job, int64_t now_ms) {
    const double least_for_a_guess = 1e-4;
    if (has_bar(job)) {
        text_printf(add_item(items, RANK_HEAD, INK_BOLD, ""), "%d%%", (int)(100 * job->progress));
    } else {
        bool is_well = job->phase == WEIR_PHASE_RUNNING || job->phase == WEIR_PHASE_STARTING;
        text_put(add_item(items, RANK_HEAD, is_well ? INK_GREEN : INK_YELLOW, ""),
                 job->phase == WEIR_PHASE_WAITING ? "waiting for a server"
                                                  : weir_phase_name(job->phase));
    }
    bool can_guess = has_bar(job) && job->progress > least_for_a_guess && job->progress < 1;
    int64_t span_ms = now_ms - job->started_at_ms;
    if (can_guess) span_ms = (int64_t)((double)job->elapsed_ms * (1 / job->progress - 1)) + 999;
    text_put(add_item(items, RANK_HEAD, INK_PLAIN, can_guess ? " left" : ""),
             amount_clock(span_ms).text);
}

static void add_figures(Items *items, const weir_job_metrics *job, Pace *pace) {
    Totals totals = totals_of(job);
    text_put(add_item(items, RANK_FLOW, INK_PLAIN, " read"),
             amount_rough((double)totals.read).text);
    double rate = take_rate(pace, (Milestone){job->elapsed_ms, totals.read});
    text_put(add_item(items, RANK_FLOW, INK_PLAIN, "/s"), amount_rough(rate).text);
    text_put(add_item(items, RANK_OUTPUT, INK_PLAIN, " out"),
             amount_rough((double)totals.written).text);
    if (totals.lag != WEIR_UNKNOWN && !job->bounded)
        text_put(add_item(items, RANK_LAG, INK_PLAIN, " lag"),
                 amount_rough((double)totals.lag).text);
    weir_quantiles delay = job->delays.delivery.recent;
    if (delay.records && !job->bounded)
        text_put(add_item(items, RANK_DETAIL, INK_PLAIN, " p99 delay"),
                 amount_duration(delay.p99_ms).text);
    if (totals.state_bytes)
        text_put(add_item(items, RANK_DETAIL, INK_PLAIN, " state"),
                 amount_bytes(totals.state_bytes).text);
    add_trouble(items, totals.late, "late");
    add_trouble(items, totals.skipped, "skipped");
    add_trouble(items, totals.nulled, "nulled");
    add_trouble(items, totals.dead_letters,
                totals.dead_letters == 1 ? "dead letter" : "dead letters");
    add_trouble(items, job->restarts, job->restarts == 1 ? "restart" : "restarts");
}

static void choose_items(Items *items, size_t room) {
    for (Rank rank = RANK_HEAD; rank < RANKS; rank++) {
        for (Item *item = items->items; item < items->items + items->count; item++) {
            size_t width = 2 + text_width(text_view(&item->value)) + strlen(item->label);
            if (item->rank != rank || width > room) continue;
            item->is_shown = true;
            room -= width;
        }
    }
}

static void draw_bar(Look look, double progress, size_t width, Text *out) {
    size_t halves = (size_t)(MIN(progress, 1) * 2 * (double)width);
    Text bar = {0};
    text_repeat(&bar, glyph(look, "━", "="), halves / 2);
    text_repeat(&bar, glyph(look, "╸", ">"), halves % 2);
    paint(out, look, INK_CYAN, text_view(&bar));
    bar.size = 0;
    text_repeat(&bar, glyph(look, "─", "-"), width - halves / 2 - halves % 2);
    paint(out, look, INK_DIM, text_view(&bar));
    text_free(&bar);
}

/* Without its folders, which seldom tell two jobs apart. Returns the room left. */
static size_t draw_title(Look look, const char *title, int64_t now_ms, size_t room, Text *out) {
    static const char *const dots[] = {"⠋", "⠙", "⠹", "⠸", "⠼", "⠴", "⠦", "⠧", "⠇", "⠏"};
    static const char *const strokes[] = {"|", "/", "-", "\\"};
    uint64_t turn = (uint64_t)now_ms / SPIN_MS;
    paint(out, look, INK_CYAN, text_of(glyph(look, dots[turn % 10], strokes[turn % 4])));
    const char *slash = strrchr(title, '/');
    Text safe = {0};
    text_put(&safe, " ");
    text_add_safe(&safe, text_of(slash ? slash + 1 : title), SAFE_LINE);
    weir_text shown = text_fitting(text_view(&safe), room / 3);
    paint(out, look, INK_BOLD, shown);
    room -= MIN(room, 1 + text_width(shown));
    text_free(&safe);
    return room;
}

/* The bar's length follows the terminal's alone, so that it does not jump as the figures change. */
static void draw_line(Look look, Items *items, double progress, size_t room, Text *out) {
    size_t bar =
        progress >= 0 && room >= 3 * SHORT_BAR ? MIN(MAX(room / 4, SHORT_BAR), LONG_BAR) : 0;
    if (bar) {
        text_put(out, "  ");
        draw_bar(look, progress, bar, out);
        room -= bar + 2;
    }
    choose_items(items, room);
    for (Item *item = items->items; item < items->items + items->count; item++) {
        if (item->is_shown) {
            text_put(out, "  ");
            paint(out, look, item->ink, text_view(&item->value));
            paint(out, look, INK_DIM, text_of(item->label));
        }
        text_free(&item->value);
    }
    text_put(out, "\n");
}

static void draw_job(Look look, const weir_job_metrics *job, Pace *pace, int64_t now_ms,
                     size_t room, Text *out) {
    Items items = {0};
    add_time(&items, job, now_ms);
    if (job->phase != WEIR_PHASE_STARTING) add_figures(&items, job, pace);
    room = draw_title(look, job->title, now_ms, room, out);
    draw_line(look, &items, has_bar(job) ? job->progress : -1, room, out);
}

static Pace pace_of(const Status *status, uint64_t job_id) {
    for (size_t i = 0; i < MOST_STATUS_LINES; i++)
        if (status->paces[i].job_id == job_id) return status->paces[i];
    return (Pace){.job_id = job_id};
}

static void draw_remark(Look look, Ink ink, const char *remark, size_t room, Text *out) {
    paint(out, look, ink, text_fitting(text_of(remark), room));
    text_put(out, "\n");
}

static bool is_due(const weir_job_metrics *job, int64_t now_ms) {
    return !job_has_ended(job) && now_ms - job->started_at_ms >= STATUS_DELAY_MS;
}

size_t status_draw(Status *status, const Jobs *jobs, TerminalSize room, Text *out) {
    int64_t now_ms = jobs->snapshot->taken_at_ms;
    size_t due = 0, lines = 0, most = MIN(MAX(room.rows / 3, 1), MOST_STATUS_LINES);
    for (size_t i = 0; i < jobs->count; i++) due += is_due(&jobs->items[i], now_ms);
    size_t listed = due <= most ? due : MAX(most - 1, 1);
    Status next = {.look = status->look};
    for (const weir_job_metrics *job = jobs->items; lines < listed; job++) {
        if (!is_due(job, now_ms)) continue;
        next.paces[lines] = pace_of(status, job->id);
        draw_job(status->look, job, &next.paces[lines++], now_ms, room.columns, out);
    }
    *status = next;
    if (lines == due || lines == most) return lines;
    Text remark = {0};
    text_printf(&remark, "  and %zu more jobs", due - lines);
    draw_remark(status->look, INK_DIM, text_string(&remark), room.columns, out);
    text_free(&remark);
    return lines + 1;
}

size_t status_draw_stopping(const Status *status, bool can_be_hurried, TerminalSize room,
                            Text *out) {
    draw_remark(status->look, INK_YELLOW,
                can_be_hurried ? "stopping; Ctrl-C again ends weir at once" : "stopping",
                room.columns, out);
    return 1;
}
