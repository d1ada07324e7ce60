#include "status.h"

#include "totals.h"

#include <string.h>
#include <sys/param.h>

enum { PACE_MEMORY_MS = 3000, SPIN_MS = 100, MOST_ITEMS = 16, SHORT_BAR = 10, LONG_BAR = 30 };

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

/* A moving average, which is the plain one while the job is young. */
static void update_pace(Pace *pace, const weir_job_metrics *job, uint64_t records) {
    double span_ms = (double)(job->elapsed_ms - pace->elapsed_ms);
    if (span_ms <= 0) return;
    double weight = span_ms / (span_ms + (double)MIN(pace->elapsed_ms, PACE_MEMORY_MS));
    double progress = MAX(job->progress, 0);
    pace->records_per_ms +=
        weight * ((double)(records - pace->records) / span_ms - pace->records_per_ms);
    pace->progress_per_ms +=
        weight * (MAX(progress - pace->progress, 0) / span_ms - pace->progress_per_ms);
    pace->elapsed_ms = job->elapsed_ms;
    pace->records = records;
    pace->progress = progress;
}

static bool has_bar(const weir_job_metrics *job) {
    return job->phase == WEIR_PHASE_RUNNING && job->bounded && job->progress >= 0;
}

static void add_time(Items *items, const weir_job_metrics *job, const Pace *pace, int64_t now_ms) {
    const double longest_guess_ms = 100 * 3600e3;
    double left = 1 - job->progress;
    if (has_bar(job)) {
        text_printf(add_item(items, RANK_HEAD, INK_BOLD, ""), "%d%%", (int)(100 * job->progress));
    } else {
        bool is_well = job->phase == WEIR_PHASE_RUNNING || job->phase == WEIR_PHASE_STARTING;
        text_put(add_item(items, RANK_HEAD, is_well ? INK_GREEN : INK_YELLOW, ""),
                 job->phase == WEIR_PHASE_WAITING ? "waiting for a server"
                                                  : weir_phase_name(job->phase));
    }
    bool can_guess = has_bar(job) && left > 0 && left < pace->progress_per_ms * longest_guess_ms;
    int64_t span_ms =
        can_guess ? (int64_t)(left / pace->progress_per_ms) + 999 : now_ms - job->started_at_ms;
    text_put(add_item(items, RANK_HEAD, INK_PLAIN, can_guess ? " left" : ""),
             amount_clock(span_ms).text);
}

static void add_figures(Items *items, const weir_job_metrics *job, const Pace *pace,
                        Totals totals) {
    text_put(add_item(items, RANK_FLOW, INK_PLAIN, " read"),
             amount_rough((double)totals.read).text);
    double rate = 1000 * pace->records_per_ms;
    text_put(add_item(items, RANK_FLOW, INK_PLAIN, "/s"),
             amount_rough(rate < 0.05 ? 0 : rate).text);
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
    Totals totals = totals_of(job);
    update_pace(pace, job, totals.read);
    Items items = {0};
    add_time(&items, job, pace, now_ms);
    if (job->phase != WEIR_PHASE_STARTING) add_figures(&items, job, pace, totals);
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

size_t status_draw(Status *status, const weir_metrics *metrics, bool stopping, TerminalSize room,
                   Text *out) {
    if (stopping) {
        draw_remark(status->look, INK_YELLOW, "stopping; Ctrl-C again ends weir at once",
                    room.columns, out);
        return 1;
    }
    size_t due = 0, lines = 0, most = MIN(MAX(room.rows / 3, 1), MOST_STATUS_LINES);
    for (size_t i = 0; i < metrics->job_count; i++)
        due += is_due(&metrics->jobs[i], metrics->taken_at_ms);
    size_t listed = due <= most ? due : MAX(most - 1, 1);
    Status next = {.look = status->look};
    for (const weir_job_metrics *job = metrics->jobs; lines < listed; job++) {
        if (!is_due(job, metrics->taken_at_ms)) continue;
        next.paces[lines] = pace_of(status, job->id);
        draw_job(status->look, job, &next.paces[lines++], metrics->taken_at_ms, room.columns, out);
    }
    *status = next;
    if (lines == due || lines == most) return lines;
    Text remark = {0};
    text_printf(&remark, "  and %zu more jobs", due - lines);
    draw_remark(status->look, INK_DIM, text_string(&remark), room.columns, out);
    text_free(&remark);
    return lines + 1;
}
