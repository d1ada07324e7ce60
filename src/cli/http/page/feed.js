// feed.js: keeps the store up to date with the job that the address names, as in /#2.
//
// The server sends an event each second, and a last one as it ends.

import { change, store } from "./store.js";

const RETRY_MS = 2000;
const PATIENCE_MS = 10_000;
const HISTORY_MS = 15 * 60_000;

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

let events, timer;

function after(ms, action) {
  clearTimeout(timer);
  timer = setTimeout(action, ms);
}

function lose() {
  events.close();
  change({ connected: false });
  after(RETRY_MS, follow);
}

/** Starts anew. If the address names no job, the server chooses one. */
export function follow() {
  events?.close();
  events = new EventSource(`api/status?job=${Number(location.hash.slice(1)) || 0}`);
  events.onerror = lose;
  events.onmessage = (event) => {
    after(PATIENCE_MS, lose);
    receive(JSON.parse(event.data));
  };
  after(PATIENCE_MS, lose);
}
