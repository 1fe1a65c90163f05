// Finding states by their numbers, their lines and their steps' labels.

const squeezed = (text) => text.toLowerCase().replace(/\s+/g, "");

// The states that match each of the query's terms, which `&&` separates.
function findStates(graph, query) {
  const terms = query.split("&&").map(squeezed).filter(Boolean);
  const marks = terms.map((term) => matching(graph, term));
  const found = [];
  for (let number = 0; terms.length > 0 && number < graph.size; number++) {
    if (marks.every((marked) => marked[number])) found.push(number);
  }
  return found;
}

// A flag for each state.
function matching(graph, term) {
  const { states, steps, labels } = graph.view;
  const marked = new Uint8Array(graph.size);
  if (/^#\d+$/.test(term)) {
    marked[Number(term.slice(1))] = 1;
    return marked;
  }
  const hits = matchingTexts(graph, term);
  states.forEach((state, number) => {
    marked[number] = state.some((text, at) => (at === 0 ? KINDS[text] === term : hits[text]));
  });
  for (let at = 0; at < steps.length; at += 4) {
    if (hits[labels[steps[at + 2]][1]]) marked[steps[at]] = 1;
  }
  return marked;
}

// A term that spells a whole line finds only that, so that `n = 1` does not find `n = 10`.
function matchingTexts(graph, term) {
  graph.squeezed ??= graph.texts.map(squeezed);
  const exact = graph.squeezed.map((text) => text === term);
  return exact.includes(true) ? exact : graph.squeezed.map((text) => text.includes(term));
}
