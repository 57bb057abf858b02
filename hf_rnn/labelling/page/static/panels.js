// The side of the page. Whatever a user wrote is only ever set as text, never as HTML.

export const byId = id => document.getElementById(id);
export const percent = share => `${Math.round(100 * share)}%`;

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const drawnFrom = new Map();

// Drawing the same thing again would take the focus away, and close an open menu.
function redraw(id, data, children) {
  const key = JSON.stringify(data);
  if (drawnFrom.get(id) === key) return;
  drawnFrom.set(id, key);
  const target = byId(id), chosen = target.value;
  target.replaceChildren(...children());
  if ([...(target.options ?? [])].some(option => option.value === chosen)) target.value = chosen;
}

export function drawPanels(state, takeBack) {
  const count = number => number.toLocaleString("en"), found = state.accuracy;
  byId("progress").textContent = `${count(state.labelled)} of ${count(state.texts)} texts labelled`
    + (state.isLearning ? " · learning…" : "");
  byId("progress").title = `The answers are in ${state.table}.`;
  byId("accuracy").textContent = found
    ? `The model ${state.multiLabel ? "gives exactly your labels to" : "is right on"} `
      + `${percent(found.value)} of ${count(found.n)} random texts, which it never learns from. On `
      + `new texts, expect ${percent(found.low)} to ${percent(found.high)} (a 95% interval). Stop `
      + "when the line is flat."
    : "It is measured on random texts that are shown without a guess. None is answered yet.";
  byId("gauge").toggleAttribute("hidden", state.gauge.length < 2);
  redraw("gauge", state.gauge, () => gauge(state.gauge));

  const options = first => () => [
    ...(first ? [new Option(first, "")] : []),
    ...state.labels.map(([name, , rows]) => new Option(`${name} (${rows})`, name)),
  ];
  redraw("hunt", state.labels, options("no one label"));
  redraw("edited", state.labels, options("a new label"));
  redraw("meaning", state.labels, options());
  if (document.activeElement !== byId("hunt")) byId("hunt").value = state.hunted ?? "";

  byId("hint-count").textContent = `(${state.hints.length})`;
  redraw("hints", state.hints, () => state.hints.map(([word, label]) => element("li", {},
    `“${word}” means ${label ?? "nothing"} `,
    element("button", {onclick: () => takeBack(word)}, "Take back"))));
}

function gauge(points) {
  const shape = (tag, attributes, text = "") => {
    const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const pair of Object.entries(attributes)) made.setAttribute(...pair);
    made.textContent = text;
    return made;
  };
  const most = points.at(-1)?.[0] || 1, y = share => 110 - 102 * share;
  const line = column => points.map(point => `${34 + 260 * point[0] / most},${y(point[column])}`);
  return [
    ...[0, 0.5, 1].flatMap(share => [
      shape("line", {x1: 34, x2: 294, y1: y(share), y2: y(share)}),
      shape("text", {x: 29, y: y(share) + 3, "text-anchor": "end"}, percent(share)),
    ]),
    shape("polygon", {points: [...line(2), ...line(3).reverse()].join(" ")}),
    shape("polyline", {points: line(1).join(" ")}),
    shape("text", {x: 34, y: 124}, "0"),
    shape("text", {x: 294, y: 124, "text-anchor": "end"}, `${most} texts learnt`),
  ];
}

export function drawDisputes(rows, settle) {
  const named = label => [label].flat().join(", ") || "no label";
  const item = row => {
    const choice = (words, label) => element("button", {
      onclick: () => settle(row.id, [label].flat(), () => made.remove()),
    }, `${words} ${named(label)}`);
    const made = element("li", {}, element("p", {dir: "auto"}, row.text),
      element("p", {className: "note"}, `Labelled by ${row.teacher || "you"}.`),
      choice("Keep", row.label), choice("Change to", row.suggested));
    return made;
  };
  const none = element("li", {}, "The model disputes none of the answers.");
  byId("disputes").replaceChildren(...(rows.length ? rows.map(item) : [none]));
}
