// Wires up every page. A template needs no script of its own for any of these:
//
//   <form method="post" action="name">  posts to an action, then refreshes the content
//     data-waiting, data-failure         the words for a slow request, and for a failed one
//   <form method="get">                  loads its result in place
//   data-submit on a field               submits its form when it changes
//   data-copy="id" on a button           copies that element's text
//   data-confirm on a form               asks before posting
//   data-key                             see keys.js
//   data-poll, data-reload, data-focus, data-keep   see requests.js

import { onKey, showKeys } from "./keys.js";
import { report, say } from "./messages.js";
import { attempt, load, poll, post } from "./requests.js";

// Nobody reads a record this fast, so the second press was not meant for the next one.
const DOUBLE_PRESS_MS = 300;
let last = { press: "", at: -Infinity };

document.addEventListener("submit", (event) => {
  const { target: form, submitter } = event;
  const method = form.getAttribute("method");
  if (method === "dialog") return;
  event.preventDefault();
  const action = submitter?.getAttribute("formaction") ?? form.getAttribute("action");
  const data = new FormData(form, submitter);
  if (method !== "post") {
    const url = `${action}?${new URLSearchParams(data)}`;
    load(url).catch((error) => report("This could not be shown.", [error.message]));
    return;
  }
  if (submitter?.dataset.key) {
    const press = `${action} ${submitter.dataset.key}`;
    if (press === last.press && event.timeStamp - last.at < DOUBLE_PRESS_MS) {
      say("A double press counts once.");
      return;
    }
    last = { press, at: event.timeStamp };
  }
  if (form.dataset.confirm && !confirm(form.dataset.confirm)) return;
  post(action, data, form.dataset);
});

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-submit]")) target.form.requestSubmit();
});

document.addEventListener("click", (event) => {
  const { target, detail: clicks } = event;
  // By the second click of a double click, another button may be in the first one's place.
  if (clicks > 1 && target.closest("form button")) event.preventDefault();
  if (target.closest("#show-keys")) showKeys();
  const source = document.getElementById(target.closest("[data-copy]")?.dataset.copy);
  const copy = () => navigator.clipboard.writeText(source.innerText).then(() => "Copied.");
  if (source) attempt(copy, "Not copied.");
});

document.addEventListener("keydown", onKey);
addEventListener("popstate", () => location.hash || location.reload());
poll();
