// feed.js: keeps the store up to date with the job that the address names, as in /#2.
//
// The server holds each request until it has newer figures, so they arrive once a second.

import { change, store } from "./store.js";

const RETRY_MS = 2000;
const PATIENCE_MS = 10_000;
export const HISTORY_MS = 15 * 60_000;

function receive(status) {
  const [job, before] = [status.job, store.status?.job];
  const same = job && job.id === before?.id && job.started_at_ms === before.started_at_ms;
  const arrived = job?.points ?? [];
  const kept = same ? store.points.filter((p) => p.at_ms < (arrived[0]?.at_ms ?? Infinity)) : [];
  const points = [...kept, ...arrived];
  change({
    status,
    connected: true,
    points: points.filter((point) => point.at_ms >= points.at(-1).at_ms - HISTORY_MS),
    ...(same ? {} : { operator: null, cursor: null }),
  });
}

/** Without a choice of the reader's, a job is shown until it ends. Zero lets the server choose. */
function wantedJob() {
  const shown = store.status?.job;
  return Number(location.hash.slice(1)) || (shown && !shown.ended ? shown.id : 0);
}

async function ask(after, interrupt) {
  const signal = AbortSignal.any([interrupt, AbortSignal.timeout(PATIENCE_MS)]);
  const response = await fetch(`api/status?job=${wantedJob()}&after=${after}`, { signal });
  return response.json();
}

/** Goes on until it is interrupted. */
export async function follow(interrupt) {
  let after = 0;
  while (true) {
    const status = await ask(after, interrupt).catch(() => null);
    if (interrupt.aborted) return;
    after = status?.taken_at_ms ?? 0;
    if (status) {
      receive(status);
    } else {
      change({ connected: false });
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }
}
