import { get } from "./poll.js";

// After this long the page is drawn with what has come, and the rest follows.
const FETCH_MS = 250;

/** The finished fronts that the page looks back on. The newest are fetched first. */
export class History {
  #fronts = new Map();
  #oldest = 0;
  #range = [0, 0];

  constructor(name, uid, historyPage, trail) {
    Object.assign(this, { name, uid, historyPage, trail });
  }

  /** Oldest first. */
  get fronts() {
    return [...this.#fronts.values()].sort((a, b) => a.environment - b.environment);
  }

  get isComplete() {
    return this.#newestGap() === undefined;
  }

  /** Keeps the `length` environments before `stop`, and forgets the rest. */
  follow(stop, length) {
    this.#range = [stop - length, stop];
    for (const [environment, front] of this.#fronts) {
      // Later ones are left from before the store was restored, and will be lived through again.
      if (environment < stop - length || environment >= stop) this.#fronts.delete(environment);
      if (environment < stop - this.trail) front.points = [];
    }
  }

  async fetchSome() {
    const deadline = performance.now() + FETCH_MS;
    while (!this.isComplete && performance.now() < deadline) {
      const trailStart = this.#range[1] - this.trail;
      const page = await get("history", { name: this.name, trailStart, ...this.#newestGap() });
      if (page.uid !== this.uid) return;
      this.#oldest = Math.max(this.#oldest, page.oldest);
      for (const front of page.fronts) this.#fronts.set(front.environment, front);
    }
  }

  #newestGap() {
    const first = Math.max(this.#range[0], this.#oldest);
    let stop = this.#range[1];
    while (this.#fronts.has(stop - 1)) stop--;
    let start = stop;
    while (start > first && stop - start < this.historyPage && !this.#fronts.has(start - 1)) start--;
    return start < stop ? { start, stop } : undefined;
  }
}
