// layout.js: places a job's operators in columns and rows, with the data flowing rightwards.

/** Each stands as far right as its readers allow, which keeps edges short. */
function assignColumns(operators) {
  const columns = [];
  for (const { inputs } of operators)
    columns.push(Math.max(-1, ...inputs.map((i) => columns[i])) + 1);
  const latest = [];
  for (let index = operators.length - 1; index >= 0; index--) {
    columns[index] = latest[index] ?? columns[index];
    for (const input of operators[index].inputs)
      latest[input] = Math.min(latest[input] ?? Infinity, columns[index] - 1);
  }
  return columns;
}

/** An edge that passes a column takes a place in it, so that it runs behind no operator. */
function route(from, to, places) {
  const path = [from];
  for (let column = from.column + 1; column < to.column; column++) {
    path.push({ column, inputs: [path.at(-1)] });
    places.push(path.at(-1));
  }
  to.inputs.push(path.at(-1));
  return [...path, to];
}

/** Sources get rows in the order in which the sinks reach them, so that branches do not cross. */
function assignSourceRows(nodes) {
  const seen = new Set();
  const waiting = nodes.filter((node) => !node.isRead).reverse();
  for (let row = 0; waiting.length;) {
    const place = waiting.pop();
    if (seen.has(place)) continue;
    seen.add(place);
    if (!place.inputs.length) place.row = row++;
    waiting.push(...place.inputs.toReversed());
  }
}

/** Midway between a few inputs; near the first of many, where it is seen without scrolling. */
function levelWith(inputs) {
  const rows = inputs.map((input) => input.row);
  const top = Math.min(...rows);
  return Math.min((top + Math.max(...rows)) / 2, top + 2);
}

/** The others stand level with their inputs, or below whatever is there already. */
function assignRows(places) {
  for (const column of Object.values(Object.groupBy(places, (place) => place.column))) {
    for (const place of column) place.row ??= levelWith(place.inputs);
    let free = 0;
    for (const place of column.sort((a, b) => a.row - b.row)) {
      place.row = Math.max(place.row, free);
      free = place.row + 1;
    }
  }
}

/** Gives a { column, row } for each operator, and for each edge the places that it runs through. */
export function layOut(operators) {
  const nodes = assignColumns(operators).map((column) => ({ column, inputs: [] }));
  const places = [...nodes];
  const edges = operators.flatMap(({ inputs }, to) =>
    inputs.map((from) => {
      nodes[from].isRead = true;
      return { from, to, path: route(nodes[from], nodes[to], places) };
    }),
  );
  assignSourceRows(nodes);
  assignRows(places);
  const extent = (axis) => places.reduce((most, place) => Math.max(most, place[axis] + 1), 0);
  return { nodes, edges, columns: extent("column"), rows: extent("row") };
}
