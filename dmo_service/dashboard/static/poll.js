/** Keeping a page current, and saying so plainly when it is not. */

import { find, setBadge } from "./dom.js";

const [SLOW_MS, GIVE_UP_MS, RETRY_MS] = [5_000, 30_000, 2_000];
// Each attempt makes the server try to load the tracker, and log that it cannot.
const RETRY_DAMAGED_MS = 10_000;
const SILENCE = "No answer from the server.";

/** The server did not give what was asked for. `code` is a gRPC status name, if it gave one. */
class Trouble extends Error {
  constructor(message, code) {
    super(message);
    this.code = code;
  }
}

let currentAt;

export async function get(path, query = {}) {
  const watchdog = setTimeout(() => raiseAlarm(new Trouble(SILENCE)), SLOW_MS);
  let response, text;
  try {
    // By origin, as fetch refuses an address that inherits a password from the page's.
    const url = new URL(`api/${path}?${new URLSearchParams(query)}`, location.origin + location.pathname);
    response = await fetch(url, { signal: AbortSignal.timeout(GIVE_UP_MS) });
    text = await response.text();
  } catch {
    throw new Trouble(SILENCE);
  } finally {
    clearTimeout(watchdog);
  }
  if (response.ok) return JSON.parse(text);
  if (!response.headers.get("Content-Type")?.includes("json")) {
    throw new Trouble(`The server answers ${response.status} ${response.statusText}.`);
  }
  const { code, message } = JSON.parse(text);
  throw new Trouble(message, code);
}

/**
 * Calls `refresh` for as long as the page is visible, one call at a time. It returns the `age` in
 * seconds of what it shows, and perhaps milliseconds to `wait` in place of `pause`.
 * The function returned asks for a refresh at once.
 */
export function keepFresh(refresh, pause) {
  let wake, isWanted;
  const hurry = () => {
    isWanted = true;
    wake?.();
  };
  document.addEventListener("visibilitychange", hurry);
  (async () => {
    for (;;) {
      isWanted = false;
      const wait = document.hidden ? rest() : await attempt(refresh, pause);
      if (!isWanted) await new Promise((resolve) => setTimeout((wake = resolve), wait));
    }
  })();
  return hurry;
}

function rest() {
  setBadge(find("#link"), { label: "Paused" });
  return GIVE_UP_MS;
}

async function attempt(refresh, pause) {
  try {
    const { age, wait = pause } = await refresh();
    currentAt = new Date(Date.now() - 1000 * age);
    find("#alarm").hidden = true;
    setBadge(find("#link"), { label: `Live · ${currentAt.toLocaleTimeString()}`, tone: "good" });
    return wait;
  } catch (error) {
    if (!(error instanceof Trouble)) reportError(error);
    raiseAlarm(error);
    return error.code === "DATA_LOSS" ? RETRY_DAMAGED_MS : RETRY_MS;
  }
}

function raiseAlarm({ code, message }) {
  const causes = {
    NOT_FOUND: currentAt ? "This tracker has been deleted." : "There is no tracker of this name.",
    DATA_LOSS: `This tracker is damaged: ${message}.`,
  };
  const cause = causes[code] ?? (code ? `The server says: ${message}.` : message);
  const age = currentAt ? ` What you see is from ${currentAt.toLocaleString()}.` : "";
  const [alarm, textContent] = [find("#alarm"), `${cause}${age} This page keeps trying.`];
  // A screen reader announces every write.
  if (alarm.textContent !== textContent) alarm.textContent = textContent;
  alarm.hidden = false;
  setBadge(find("#link"), { label: "Not live", tone: "bad" });
}
