// What the page tells its user. Messages may quote records, so they are only ever set as text.

const MESSAGE_MS = 5000;
let fading;

/** Show a passing message. */
export function say(text, { stay = false } = {}) {
  const box = document.getElementById("message");
  clearTimeout(fading);
  box.textContent = text;
  if (!stay) fading = setTimeout(() => (box.textContent = ""), MESSAGE_MS + 40 * text.length);
}

/** Show an error or warnings until they are dismissed, or the next action succeeds. */
export function report(heading, lines, kind = "error") {
  const dismiss = element("button", "Dismiss");
  dismiss.addEventListener("click", clearReport);
  dismiss.className = "quiet";
  const box = notice(heading, lines, kind);
  box.append(dismiss);
  document.getElementById("problem").replaceChildren(box);
}

export function clearReport() {
  document.getElementById("problem").replaceChildren();
}

/** Show why the server cannot be reached, or with no argument that it can be again. */
export function setConnection(problem = "") {
  const box = document.getElementById("connection");
  if ((box.dataset.problem ?? "") === problem) return;
  box.dataset.problem = problem;
  box.replaceChildren(...(problem ? [notice("Not connected.", [problem], "error")] : []));
}

function notice(heading, lines, kind) {
  const text = element("div");
  text.append(element("strong", heading), ...lines.map((line) => element("p", line)));
  const box = element("div");
  box.className = `notice ${kind}`;
  box.append(text);
  return box;
}

export function element(tag, text = "") {
  return Object.assign(document.createElement(tag), { textContent: text });
}
