// The page's elements. A model's text only ever becomes text nodes.

const BATCH = 50;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children.flat().filter((child) => child !== null));
  return made;
}

function button(className, onClick, ...children) {
  const made = element("button", className, ...children);
  made.addEventListener("click", onClick);
  return made;
}

const counted = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

// The first items, and a button that brings the next ones.
function batched(items, make) {
  const rest = items.slice(BATCH);
  const next = (event) => event.currentTarget.replaceWith(...batched(rest, make));
  const more = button("more", next, `${rest.length.toLocaleString("en")} more…`);
  return items.slice(0, BATCH).map(make).concat(rest.length > 0 ? [more] : []);
}

const labelText = ({ direction, text }) => element("span", `code ${direction}`, text);

// With `other`, it has only the lines that the other state lacks.
function card(state, onPick, other) {
  const known = new Set(other?.lines);
  const lines = state.lines.filter((line) => !known.has(line));
  const kinds = [state.start && "start", state.kind !== "plain" && state.kind].filter(Boolean);
  const parts = [
    element("div", "card-head", element("b", "", `#${state.number}`), kinds.join(", ")),
    ...lines.map((line) => element("div", "code", line)),
  ];
  const className = `card ${state.kind}`;
  if (!onPick) return element("div", className, parts);
  return button(className, () => onPick(state.number), parts);
}

// A step as one row, which leads to the state at its other end.
function stepRow({ other, label, subsumed }, onPick) {
  const end = element("span", "end", `${subsumed ? "⊆ " : ""}#${other}`);
  return button("row", () => onPick(other), labelText(label), end);
}

function stepCount(graph, steps, where) {
  return element("h3", "", `${counted(steps.length, "step")} ${where}${graph.isPartial ? ", in this part" : ""}`);
}

function details(graph, number, onPick) {
  const list = (steps, where) => [
    stepCount(graph, steps, where),
    ...batched(steps, (step) => stepRow(step, onPick)),
  ];
  return [
    element("h2", "", "State"),
    card(graph.state(number)),
    ...list(graph.stepsFrom(number), "out"),
    ...list(graph.stepsInto(number), "in"),
  ];
}

// A state between those that lead to it and those that it leads to.
function neighbours(graph, number, onPick) {
  const state = graph.state(number);
  const link = ({ other, label, subsumed }) => {
    const wire = `wire ${label.direction}${subsumed ? " subsumed" : ""}`;
    const end = card(graph.state(other), onPick, state);
    return element("div", "link", element("div", wire, labelText(label)), end);
  };
  const column = (steps, where) => element(
    "div", where,
    stepCount(graph, steps, where),
    element("div", "links", batched(steps, link)),
  );
  const hint = element("p", "hint", "Each neighbour shows what is different in it. Click one to go there.");
  return [
    column(graph.stepsInto(number), "in"),
    element("div", "middle", element("h3", "", "State"), card(state), hint),
    column(graph.stepsFrom(number), "out"),
  ];
}

function turnRow(graph, [label, , changes], turn, onPick) {
  const head = label ? labelText(graph.label(label)) : element("span", "code", "start");
  const body = element("span", "", head, changes.map((change) => element("div", "change", change)));
  return button("turn", () => onPick(turn), element("span", "end", turn || ""), body);
}

const SIGNS = { fault: "✗", missed: "○", unknown: "·", covered: "✓" };

function listing(name, text, marks) {
  const byLine = [];
  marks.forEach((mark) => (byLine[mark.line] ??= []).push(mark));
  const row = (line, index) => {
    const own = byLine[index + 1] ?? [];
    const worst = Object.keys(SIGNS).find((kind) => own.some((mark) => mark.kind === kind));
    const notes = own.map(({ kind, note }) => element("span", `mark ${kind}`, `${SIGNS[kind]} ${note}`));
    const number = element("span", "end", index + 1);
    return element("div", `source-line ${worst ?? ""}`, number, element("span", "code", line), notes);
  };
  const lines = element("div", "lines");
  text.trimEnd().split("\n").forEach((line, index) => lines.append(row(line, index)));
  return element("article", "", element("h2", "", name), lines);
}
