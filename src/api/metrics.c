#include "weir/metrics.h"

#include "api/session.h"
#include "runtime/metrics/board.h"

weir_metrics *weir_metrics_take(weir_session *session) {
    return board_read(session->host.board);
}

void weir_metrics_free(weir_metrics *metrics) {
    board_reading_free(metrics);
}

const char *weir_phase_name(weir_phase phase) {
    static const char *const names[] = {
        [WEIR_PHASE_STARTING] = "starting", [WEIR_PHASE_RUNNING] = "running",
        [WEIR_PHASE_WAITING] = "waiting",   [WEIR_PHASE_RESTARTING] = "restarting",
        [WEIR_PHASE_FINISHED] = "finished", [WEIR_PHASE_STOPPED] = "stopped",
        [WEIR_PHASE_FAILED] = "failed",
    };
    return (size_t)phase < COUNT_OF(names) ? names[phase] : "unknown";
}
