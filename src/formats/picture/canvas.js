// Panning and zooming a picture.

// Scales: at the first text can be read, and at the second the graph's shape can still be seen.
const READABLE = 0.45;
const OVERVIEW = 0.2;
const LARGEST_FIT = 1.35;
// Room for the legend and the buttons.
const EDGE = 56;

class Canvas {
  #pointers = new Map();
  #travel = 0;

  constructor(element, onPick, onUnfold) {
    this.element = element;
    this.x = this.y = 0;
    this.scale = 1;
    element.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    element.addEventListener("pointerdown", (event) => {
      this.#pointers.set(event.pointerId, event);
      this.#travel = 0;
    });
    addEventListener("pointermove", (event) => this.#drag(event));
    for (const end of ["pointerup", "pointercancel"]) {
      addEventListener(end, (event) => this.#pointers.delete(event.pointerId));
    }
    element.addEventListener("click", (event) => {
      const state = event.target.closest("[data-state]");
      if (!state || this.#travel >= 5) return;
      onPick(Number(state.dataset.state));
      if (event.target.matches(".fold")) onUnfold();
    });
  }

  show(markup) {
    this.element.innerHTML = markup;
    this.svg = this.element.firstElementChild;
    this.isPlaced = false;
  }

  state(number) {
    return this.element.querySelector(`[data-state="${number}"]`);
  }

  // Shows all of the picture, or if it is too large for that the part around a state.
  place(state) {
    this.isPlaced = true;
    this.fit();
    if (this.scale >= OVERVIEW || !state) return;
    this.zoom(0.8 / this.scale);
    this.#centre(state);
    this.#move(0, Math.min(0, EDGE - this.y));
  }

  fit() {
    const frame = this.element.getBoundingClientRect();
    const [width, height] = [this.svg.width.baseVal.value, this.svg.height.baseVal.value];
    this.scale = Math.min(LARGEST_FIT, frame.width / width, (frame.height - 2 * EDGE) / height);
    this.x = (frame.width - width * this.scale) / 2;
    this.y = (frame.height - height * this.scale) / 2;
    this.#move(0, 0);
  }

  // Keeps one point of the window where it is, by default the middle of the canvas.
  zoom(factor, point) {
    const frame = this.element.getBoundingClientRect();
    const x = point ? point.clientX - frame.left : frame.width / 2;
    const y = point ? point.clientY - frame.top : frame.height / 2;
    const change = Math.min(4 / this.scale, Math.max(0.005 / this.scale, factor));
    this.scale *= change;
    this.#move((x - this.x) * (1 - change), (y - this.y) * (1 - change));
  }

  reveal(state) {
    if (this.scale < READABLE) this.zoom(0.8 / this.scale);
    const [box, frame] = [state, this.element].map((each) => each.getBoundingClientRect());
    const isInside = box.left >= frame.left && box.right <= frame.right
      && box.top >= frame.top && box.bottom <= frame.bottom - EDGE;
    if (!isInside) this.#centre(state);
  }

  #centre(state) {
    const [box, frame] = [state, this.element].map((each) => each.getBoundingClientRect());
    this.#move(
      (frame.left + frame.right - box.left - box.right) / 2,
      (frame.top + frame.bottom - box.top - box.bottom) / 2,
    );
  }

  #move(right, down) {
    this.x += right;
    this.y += down;
    this.svg.style.transform = `translate(${this.x}px, ${this.y}px) scale(${this.scale})`;
  }

  #wheel(event) {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30);
    // A pinch on a touchpad comes as small steps with the control key.
    this.zoom(Math.exp(-pixels * (event.ctrlKey ? 0.01 : 0.002)), event);
  }

  #drag(event) {
    const last = this.#pointers.get(event.pointerId);
    if (!last) return;
    this.#pointers.set(event.pointerId, event);
    const other = [...this.#pointers.values()].find((pointer) => pointer !== event);
    const distance = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
    this.#travel += distance(event, last);
    if (other) this.zoom(distance(event, other) / distance(last, other), other);
    else this.#move(event.clientX - last.clientX, event.clientY - last.clientY);
  }
}
