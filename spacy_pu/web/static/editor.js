// Editing the entities of one sentence. Offsets are the server's, so only units are counted here.
//
// A unit is [start, end, text], and an entity [start, end, label, id]. The selection runs from the
// unit `first` to the unit `last`. While it is an entity, moving an edge moves the entity's too.

import { element } from "./messages.js";

let state = null;
let anchor = null; // where a drag began
let asked = 0;

const byId = (id) => document.getElementById(id);
const range = () => [state.units[state.first][0], state.units[state.last][1]];
const entityAt = (at) => state.entities.find(([a, b]) => a <= state.units[at][0] && state.units[at][0] < b);
const selected = () => state.entities.find(([a, b]) => a === range()[0] && b === range()[1]);
const gapBefore = (at) => (at && state.units[at - 1][1] < state.units[at][0] ? " " : "");
const selectedText = () =>
  state.units.slice(state.first, state.last + 1).map((unit, n) => (n ? gapBefore(state.first + n) : "") + unit[2]).join("");

function start() {
  const data = byId("editor")?.dataset.state;
  state = data ? JSON.parse(data) : null;
  if (!state?.units.length) return void (state = null);
  selectAt(Math.max(0, state.units.findIndex((_, at) => entityAt(at))));
  draw();
}

/** Select a unit, or the whole entity that it is in. */
function selectAt(at) {
  state.first = state.last = at = (at + state.units.length) % state.units.length;
  const entity = entityAt(at);
  while (entity && state.first > 0 && entityAt(state.first - 1) === entity) state.first--;
  while (entity && state.last + 1 < state.units.length && entityAt(state.last + 1) === entity) state.last++;
}

/** Make the selection an entity, in place of those that it touches. With no label, only remove. */
function mark(label, id = null) {
  const [from, to] = range();
  state.entities = state.isTerm ? [] : state.entities.filter(([a, b]) => b <= from || to <= a);
  if (label) state.entities.push([from, to, label, id]);
}

function resize(first, last) {
  if (first < 0 || first > last || last >= state.units.length) return;
  const entity = selected();
  if (entity) mark();
  Object.assign(state, { first, last });
  if (entity) mark(entity[2]); // other words may be another concept
}

const EDITS = {
  previous: () => selectAt(state.first - 1),
  next: () => selectAt(state.last + 1),
  entity() {
    const starts = state.units.map((_, at) => at).filter((at) => entityAt(at));
    selectAt(starts.find((at) => at > state.last) ?? starts[0] ?? state.first);
  },
  remove: () => mark(),
  "start-left": () => resize(state.first - 1, state.last),
  "start-right": () => resize(state.first + 1, state.last),
  "end-left": () => resize(state.first, state.last - 1),
  "end-right": () => resize(state.first, state.last + 1),
};

function draw() {
  const editor = byId("editor");
  editor.replaceChildren();
  let parent = editor;
  state.units.forEach(([, , text], at) => {
    const entity = entityAt(at);
    parent.append(gapBefore(at));
    if (entity && parent === editor) {
      parent = editor.appendChild(element("mark"));
      parent.className = `entity colour-${(state.labels.indexOf(entity[2]) + 6) % 6}`;
      parent.dataset.label = entity[2];
    }
    const unit = parent.appendChild(element("span", text));
    unit.dataset.at = at;
    unit.classList.toggle("selected", state.first <= at && at <= state.last);
    if (entity && (at + 1 === state.units.length || entityAt(at + 1) !== entity)) parent = editor;
  });
  byId("selected").textContent = `${selectedText()}: ${selected()?.[2] ?? "no entity"}`;
  if (state.isTerm && state.wasDrawn) {
    byId("term").textContent = selectedText();
    byId("label").textContent = selected()[2];
  }
  state.wasDrawn = true;
  save();
  offerConcepts(selectedText());
}

function save() {
  byId("editor").closest("form").elements.entities.value = JSON.stringify(state.entities);
}

async function offerConcepts(text, { choose = false } = {}) {
  const [menu, entity, turn] = [byId("concept"), selected(), ++asked];
  if (!menu) return;
  menu.disabled = byId("find-concept").disabled = !entity;
  const options = [new Option(state.isTerm ? "Let the linker choose" : "No concept", "")];
  if (entity?.[3] === null && !state.isTerm) options.unshift(new Option("Not judged", "?"));
  menu.replaceChildren(...options);
  if (!entity) return;
  const query = new URLSearchParams({ text, label: entity[2], id: choose ? "" : entity[3] ?? "" });
  const html = await fetch(`concepts?${query}`).then((reply) => reply.text(), () => "");
  if (turn !== asked) return;
  const found = [...new DOMParser().parseFromString(html, "text/html").querySelectorAll("option")];
  if (choose && found.length) entity[3] = found[0].value;
  if (entity[3] && !found.some((option) => option.value === entity[3])) found.push(new Option(entity[3]));
  menu.append(...found);
  menu.value = entity[3] ?? options[0].value;
  if (choose) menu.focus();
  save();
}

document.addEventListener("click", ({ target }) => {
  const { edit, labelNumber } = target.closest("button")?.dataset ?? {};
  if (!state || !(edit ?? labelNumber)) return;
  const label = state.labels[labelNumber];
  if (edit) EDITS[edit]();
  else if (selected()?.[2] !== label) mark(label);
  draw();
});

document.addEventListener("pointerdown", ({ target, shiftKey }) => {
  const at = target.closest("#editor [data-at]")?.dataset.at;
  if (!at) return;
  anchor = shiftKey || state.isTerm ? state.first : Number(at);
  if (shiftKey || state.isTerm) resize(Math.min(state.first, at), Math.max(at < state.first ? state.last : 0, at));
  else selectAt(anchor);
  draw();
});

document.addEventListener("pointerover", ({ target, buttons }) => {
  const at = target.closest("#editor [data-at]")?.dataset.at;
  if (!buttons) anchor = null;
  if (!at || anchor === null || state.isTerm || Number(at) === anchor) return;
  const [first, last] = [Math.min(anchor, at), Math.max(anchor, at)];
  if (first === state.first && last === state.last) return;
  Object.assign(state, { first, last });
  draw();
});

document.addEventListener("change", ({ target }) => {
  if (target.id !== "concept" || !selected()) return;
  selected()[3] = target.value === "?" ? null : target.value;
  save();
});

document.addEventListener("keydown", (event) => {
  if (event.target.id !== "find-concept" || event.key !== "Enter") return;
  event.preventDefault(); // or the form would be sent
  offerConcepts(event.target.value, { choose: true });
});

document.addEventListener("load-content", start);
start();
