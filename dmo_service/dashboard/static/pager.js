import { element } from "./dom.js";
import { number } from "./words.js";

/** A search box and page buttons for named things. They show only when there is more than a page. */
export class Pager {
  #size;
  #page = 0;
  #search;
  #count = element("span", { className: "note" });
  #back;
  #forward;

  constructor(noun, size, redraw) {
    const turn = (page) => {
      this.#page = page;
      redraw();
    };
    const label = `Find ${noun}`;
    this.#size = size;
    this.#search = element("input", {
      type: "search",
      placeholder: label,
      ariaLabel: label,
      oninput: () => turn(0),
    });
    this.#back = element("button", { ariaLabel: "Previous page", onclick: () => turn(this.#page - 1) }, "‹");
    this.#forward = element("button", { ariaLabel: "Next page", onclick: () => turn(this.#page + 1) }, "›");
    this.node = element("div", { className: "pager" }, this.#search, this.#count, this.#back, this.#forward);
  }

  /** The items to show now. */
  select(items) {
    const wanted = this.#search.value.trim().toLowerCase();
    const found = items.filter(({ name }) => name.toLowerCase().includes(wanted));
    this.#page = Math.max(0, Math.min(this.#page, Math.ceil(found.length / this.#size) - 1));
    const start = this.#page * this.#size;
    const shown = found.slice(start, start + this.#size);
    const stop = start + shown.length;
    this.#count.textContent = stop
      ? `${number(start + 1)}–${number(stop)} of ${number(found.length)}`
      : "no match";
    this.#back.disabled = !start;
    this.#forward.disabled = stop === found.length;
    this.node.hidden = items.length <= this.#size && !wanted;
    return shown;
  }
}
