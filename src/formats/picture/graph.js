// The states and steps of one view. `page.rs` says how they are packed.

const KINDS = ["plain", "accepting", "error"];

class Graph {
  constructor(view, texts) {
    this.view = view;
    this.texts = texts;
    this.size = view.states.length;
    this.starts = new Set(view.starts);
    this.isPartial = Boolean(view.finding?.caveat);
    if (view.run) this.#addRun(view.run.turns);
  }

  // A search that stopped at the run's end may not have noted all of its steps.
  #addRun(turns) {
    const { steps, labels } = this.view;
    const key = (source, target) => source * this.size + target;
    const own = turns.slice(1).map(([label, target], at) => [turns[at][1], target, label]);
    const missing = new Map(own.map((step) => [key(...step), step]));
    for (let at = 0; at < steps.length; at += 4) missing.delete(key(steps[at], steps[at + 1]));
    missing.forEach(([source, target, label]) => steps.push(source, target, labels.push(label) - 1, 0));
  }

  state(number) {
    const [kind, ...lines] = this.view.states[number];
    const start = this.starts.has(number);
    return { number, start, kind: KINDS[kind], lines: lines.map((line) => this.texts[line]) };
  }

  label([direction, text]) {
    return { direction, text: this.texts[text] };
  }

  stepsFrom(number) {
    return this.#stepsAt(0, number);
  }

  stepsInto(number) {
    return this.#stepsAt(1, number);
  }

  // A scan takes milliseconds for a million steps, and an index would slow the opening.
  #stepsAt(end, number) {
    const { steps, labels } = this.view;
    const found = [];
    for (let at = 0; at < steps.length; at += 4) {
      if (steps[at + end] !== number) continue;
      const label = this.label(labels[steps[at + 2]]);
      found.push({ other: steps[at + 1 - end], label, subsumed: steps[at + 3] === 1 });
    }
    return found;
  }
}
