// What is shown, and what the user's clicks and keys do.

const byId = (id) => document.getElementById(id);
const { texts, views } = JSON.parse(byId("data").textContent);
byId("data").remove();

const canvas = new Canvas(byId("canvas"), select, () => showTab("neighbours"));
const tabs = [...byId("tabs").children];
// `tab` is the user's choice. A state that is folded away shows among its neighbours instead.
const now = { graph: null, tab: "graph", state: null, turn: 0, found: [] };

function openView(index) {
  const view = views[index];
  Object.assign(now, { graph: new Graph(view, texts), state: null, turn: 0 });
  document.title = byId("title").textContent = view.title || "Graph";
  byId("verdict").replaceChildren(...(view.finding ? [verdict(view.finding)] : []));
  byId("report").firstElementChild.textContent = view.finding?.report;
  byId("source").replaceChildren();
  highlight("current", [byId("views").children[index]], byId("views"));
  canvas.show(view.svg);
  describeFolding(view);
  const has = { graph: view.svg, neighbours: view.svg, source: view.listings[0], report: view.finding };
  tabs.forEach((tab) => (tab.hidden = !has[tab.dataset.tab]));
  document.querySelector("aside").hidden = byId("search").hidden = !view.svg;
  if (!has[now.tab]) now.tab = Object.keys(has).find((tab) => has[tab]) ?? "report";
  showRun(view.run);
  showTab(now.tab);
  search();
  if (view.run) goToTurn(0, false);
  else if (view.svg) select(view.starts[0] ?? 0, false);
}

const verdict = ({ tone, verdict }) => element("span", `verdict ${tone}`, verdict);

function describeFolding(view) {
  const drawn = byId("canvas").querySelectorAll("[data-state]").length;
  const all = counted(view.states.length, "state");
  const folded = drawn < view.states.length
    && `Folded: ${drawn} of ${all} are drawn. Click “+ folded” in a state, or search, to see the others.`;
  const notes = [view.finding?.caveat, folded].filter(Boolean);
  byId("folded").textContent = notes.join(" ");
  byId("folded").hidden = notes.length === 0;
}

// Gives a class to just these elements.
function highlight(className, elements, within = byId("canvas")) {
  within.querySelectorAll(`.${className}`).forEach((each) => each.classList.remove(className));
  elements.forEach((each) => each?.classList.add(className));
}

function showTab(name) {
  tabs.forEach((tab) => {
    tab.setAttribute("aria-pressed", tab.dataset.tab === name);
    byId(tab.dataset.tab).hidden = tab.dataset.tab !== name;
  });
  const { view } = now.graph;
  if (name === "graph" && !canvas.isPlaced) {
    canvas.place(canvas.state(view.run?.turns[0][1] ?? view.starts[0]));
  }
  if (name === "source" && !byId("source").firstChild) {
    byId("source").append(...view.listings.map(([file, text, marks]) => listing(file, texts[text], marks)));
    byId("source").querySelector(".fault")?.scrollIntoView({ block: "center" });
  }
}

function select(number, moves = true) {
  now.state = number;
  byId("details").replaceChildren(...details(now.graph, number, select));
  byId("neighbours").replaceChildren(...neighbours(now.graph, number, select));
  const drawn = canvas.state(number);
  highlight("selected", [drawn]);
  highlight("near", byId("canvas").querySelectorAll(`[data-ends~="${number}"]`));
  if (now.tab !== "graph") return;
  showTab(drawn ? "graph" : "neighbours");
  if (drawn && moves) canvas.reveal(drawn);
}

function showRun(run) {
  byId("run").hidden = !run;
  if (!run) return;
  byId("turns").replaceChildren();
  run.turns.forEach((each, turn) => byId("turns").append(turnRow(now.graph, each, turn, goToTurn)));
  byId("ending").textContent = run.ending;
  byId("ending").className = now.graph.view.finding?.tone;
}

function goToTurn(turn, moves = true) {
  const turns = now.graph.view.run?.turns;
  if (!turns?.[turn]) return;
  now.turn = turn;
  byId("run-title").textContent = `Trace: step ${turn} of ${turns.length - 1}`;
  byId("back").disabled = turn === 0;
  byId("forward").disabled = turn === turns.length - 1;
  const row = byId("turns").children[turn];
  highlight("current", [row], byId("turns"));
  row.scrollIntoView({ block: "nearest" });
  highlight("current", [byId("canvas").querySelector(`[data-turns~="${turn}"]`)]);
  select(turns[turn][1], moves);
}

function search() {
  const query = byId("search").value;
  now.found = findStates(now.graph, query);
  const found = new Set(now.found);
  const drawn = [...byId("canvas").querySelectorAll("[data-state]")];
  highlight("found", drawn.filter((state) => found.has(Number(state.dataset.state))));
  const row = (number) => {
    const text = element("span", "code", now.graph.state(number).lines.join(", "));
    return button("row result", () => select(number), text, element("span", "end", `#${number}`));
  };
  byId("results").hidden = query.trim() === "";
  byId("results").replaceChildren(
    element("h2", "", `${counted(found.size, "state")} found`),
    element("div", "scrolls", batched(now.found, row)),
  );
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const next = () => now.found.find((number) => number > now.state) ?? now.found[0];
  const actions = event.target === byId("search")
    ? { Enter: () => now.found.length > 0 && select(next()) }
    : {
      "/": () => byId("search").focus(),
      ArrowLeft: () => goToTurn(now.turn - 1),
      ArrowRight: () => goToTurn(now.turn + 1),
    };
  if (!Object.hasOwn(actions, event.key)) return;
  event.preventDefault();
  actions[event.key]();
}

tabs.forEach((tab) => tab.addEventListener("click", () => showTab((now.tab = tab.dataset.tab))));
byId("search").addEventListener("input", search);
byId("back").addEventListener("click", () => goToTurn(now.turn - 1));
byId("forward").addEventListener("click", () => goToTurn(now.turn + 1));
byId("zoom-in").addEventListener("click", () => canvas.zoom(1.3));
byId("zoom-out").addEventListener("click", () => canvas.zoom(1 / 1.3));
byId("zoom-fit").addEventListener("click", () => canvas.fit());
addEventListener("keydown", onKey);

byId("views").hidden = views.length < 2;
byId("views").append(...views.map(({ title, finding }, index) =>
  button("", () => openView(index), title, finding && verdict(finding))));
openView(Math.max(0, views.findIndex((view) => view.finding?.tone === "bad")));
