// An element with data-key="x" is clicked by that key, or focused if it is a field. "g 1" is two
// keys in a row. The list of keys takes its words from data-does, or else from the element's text.

import { element } from "./messages.js";

const FIELD = "textarea, select, input:not([type=checkbox], [type=radio], [type=file])";
const dialog = document.getElementById("keys");
const enabled = document.getElementById("use-keys");
// It does not time out, or after a pause the second key would act alone, and might decide.
let prefix = "";

const bound = () => [...document.querySelectorAll("[data-key]:not(:disabled)")];

export function onKey(event) {
  if (dialog.open || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (event.target.matches(FIELD)) {
    if (event.key !== "Escape") return;
    event.preventDefault(); // or a search box would be emptied
    document.getElementById("main").focus({ preventScroll: true });
    return;
  }
  if (!enabled.checked || event.repeat || event.key === "Shift") return;
  const pressed = event.key.toLowerCase();
  const key = prefix + pressed;
  const begins = bound().some((other) => other.dataset.key.startsWith(`${key} `));
  prefix = begins ? `${key} ` : "";
  const target = bound().find((other) => other.dataset.key === key);
  if (!target) return;
  event.preventDefault();
  if (target.matches(FIELD)) target.focus();
  else target.click();
}

export function showKeys() {
  const inContent = (other) => Number(other.closest("main") !== null);
  const rows = bound()
    .sort((one, other) => inContent(other) - inContent(one))
    .flatMap((target) => {
      const keys = element("dt");
      keys.append(...target.dataset.key.split(" ").map((key) => element("kbd", key)));
      return [keys, element("dd", target.dataset.does ?? target.textContent.trim())];
    });
  dialog.querySelector("dl").replaceChildren(...rows);
  dialog.showModal();
}

enabled.checked = localStorage.getItem("keys") !== "off";
enabled.addEventListener("change", () => localStorage.setItem("keys", enabled.checked ? "on" : "off"));
