// store.js: all that the page knows. Views read it, and `change` has them drawn again.

export const store = {
  status: null, // The server's last answer.
  points: [], // The history of its job, oldest first.
  connected: true,

  theme: localStorage.getItem("theme") ?? "auto",
  spanMs: null, // Of the charts. Until the reader chooses one, it grows with the job.
  cursor: null, // { chart, atMs }: the point that is read out.
  chartModes: {},
  tables: {}, // How each is sorted, filtered and cut.
  operator: null, // The one that is open under the graph.
  allDiagnoses: false,
};

export const changes = new EventTarget();

/** `sections` are the ids of those that are affected, if not all are. */
export function change(values, sections) {
  Object.assign(store, values);
  changes.dispatchEvent(new CustomEvent("change", { detail: sections }));
}
