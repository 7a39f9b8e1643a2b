// Talking to the server: post an action, load a page's content in place, and notice when it is gone.

import { clearReport, element, report, say, setConnection } from "./messages.js";

const ROOT = new URL("..", import.meta.url);
const POLL_MS = 1000;
const SLOW_MS = 600;
const GONE =
  "spacy-pu has stopped, so nothing more can be saved. Your earlier work is safe. " +
  "Run the command again, and open the address that it prints.";
let busy = false;
let loads = 0;
let pollError = "";

class Unreachable extends Error {}

async function request(url, options = {}) {
  let response;
  try {
    const headers = { Accept: "text/html, application/json" };
    response = await fetch(new URL(url, ROOT), { headers, ...options });
  } catch {
    setConnection(GONE);
    throw new Unreachable("The server did not answer.");
  }
  if (response.status === 403) {
    setConnection(await response.text());
    throw new Unreachable("The server refused this page's token.");
  }
  setConnection();
  if (response.ok) return response;
  const body = await response.json().catch(() => ({}));
  throw new Error(body.error ?? `The server answered with error ${response.status}.`);
}

/**
 * Replace the header and the content with those of `url`, and fire "load-content" on the document.
 * Focus goes to an element marked data-focus, or else stays on the element with the same id.
 * A field with an id and data-keep keeps what was typed in it.
 */
export async function load(url = location.href) {
  const turn = ++loads;
  const response = await request(url);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (turn !== loads) return;
  const focused = document.activeElement?.id;
  const opened = [...document.querySelectorAll("details[id][open]")].map((box) => box.id);
  const typed = [...document.querySelectorAll("[data-keep]")].filter((f) => f.value !== f.defaultValue);
  const moved = new URL(response.url).pathname !== location.pathname;
  for (const id of ["header", "main"]) {
    document.getElementById(id).replaceChildren(...page.getElementById(id).childNodes);
  }
  for (const id of opened) document.getElementById(id)?.setAttribute("open", "");
  for (const { id, value } of typed) Object.assign(document.getElementById(id) ?? {}, { value });
  document.title = page.title;
  history[moved ? "pushState" : "replaceState"](null, "", response.url);
  const start = document.querySelector("[data-focus]");
  if (start || moved) scrollTo(0, 0);
  const target = start ?? document.getElementById(focused) ?? document.getElementById("main");
  target.focus({ preventScroll: true });
  document.dispatchEvent(new Event("load-content"));
}

/** Run one piece of work at a time. What is asked for meanwhile is dropped, not queued. */
export async function attempt(work, failure, waiting = "Working…") {
  if (busy) return;
  busy = true;
  document.body.setAttribute("data-busy", "");
  const slow = setTimeout(() => say(waiting, { stay: true }), SLOW_MS);
  try {
    const message = await work();
    say(message ?? "");
  } catch (error) {
    say("");
    report(error.heading ?? failure, [error.message]);
  } finally {
    clearTimeout(slow);
    busy = false;
    document.body.removeAttribute("data-busy");
  }
}

/**
 * Post an action. The page changes only once the server has said that it is saved, and
 * not at all for a preview.
 */
export function post(url, body, { waiting, failure = "Not saved." } = {}) {
  const work = async () => {
    const response = await request(url, { method: "POST", body });
    if (response.headers.has("Content-Disposition")) return save(response);
    const reply = await response.json();
    showWarnings(reply.warnings);
    if (reply.preview) return report("Nothing is changed yet.", [reply.preview], "warning");
    await load(reply.go ?? location.href).catch((error) => {
      throw Object.assign(error, { heading: "Saved, but the page could not be refreshed." });
    });
    return reply.message;
  };
  return attempt(work, failure, waiting);
}

function showWarnings(warnings) {
  clearReport();
  if (warnings.length) report("Please note.", warnings, "warning");
}

async function save(response) {
  const link = element("a");
  link.download = decodeURIComponent(response.headers.get("Content-Disposition").split("''")[1]);
  link.href = URL.createObjectURL(await response.blob());
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  showWarnings(JSON.parse(response.headers.get("X-Warnings")));
  return `Downloaded ${link.download}.`;
}

/**
 * Keep asking whether the server is there. Refresh the element that has data-poll="URL", or the
 * whole content for as long as an element has data-reload.
 */
export async function poll() {
  if (!document.hidden && !busy) {
    const box = document.querySelector("[data-poll]");
    try {
      if (document.querySelector("[data-reload]")) await load();
      const html = await (await request(box?.dataset.poll ?? "alive")).text();
      if (box && box.shown !== html) box.innerHTML = box.shown = html;
      pollError = "";
    } catch (error) {
      const isNew = !(error instanceof Unreachable) && error.message !== pollError;
      if (isNew) report("This page is out of date.", [(pollError = error.message)]);
    }
  }
  setTimeout(poll, POLL_MS);
}
