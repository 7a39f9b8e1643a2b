// Editing the entities of one sentence. Offsets are the server's, so only units are counted here.
//
// A unit is [start, end, text], and an entity [start, end, label, id]. The selection runs from the
// unit `first` to the unit `last`. While it is an entity, moving an edge moves the entity's too.
// An id is "" for no concept, and null if it is not judged or, for a term, left to the linker.

import { element } from "./messages.js";

const [UNKNOWN, NEW] = ["?", "+"]; // in the menu of concepts
let state = null;
let anchor = null; // where a drag began
let asked = 0;

const byId = (id) => document.getElementById(id);
const range = () => [state.units[state.first][0], state.units[state.last][1]];
const entityAt = (at) => state.entities.find(([a, b]) => a <= state.units[at][0] && state.units[at][0] < b);
const selected = () => state?.entities.find(([a, b]) => a === range()[0] && b === range()[1]);
const overlap = ([a, b], [from, to]) => a < to && from < b;
const keyOf = ([from, to, label]) => `${from} ${to} ${label}`;
const gapBefore = (at) => (at && state.units[at - 1][1] < state.units[at][0] ? " " : "");
const selectedText = () =>
  state.units.slice(state.first, state.last + 1).map((unit, n) => (n ? gapBefore(state.first + n) : "") + unit[2]).join("");

function start() {
  const data = byId("editor")?.dataset.state;
  state = data ? JSON.parse(data) : null;
  if (!state?.units.length) return void (state = null);
  selectAt(Math.max(0, state.units.findIndex((_, at) => entityAt(at))));
  state.covered = []; // neighbours that a moved edge lies over
  state.former = new Map(); // entities as they were, with their ids, before an edit
  state.asked = state.isTerm && { range: `${range()}`, text: byId("term").textContent };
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
function mark(label) {
  for (const entity of state.entities) state.former.set(keyOf(entity), entity);
  state.entities = state.isTerm ? [] : state.entities.filter((other) => !overlap(other, range()));
  const entity = [...range(), label, state.isTerm ? "" : null]; // other words may be another concept
  if (label) state.entities.push(state.former.get(keyOf(entity)) ?? entity);
}

/** Move the selection's edges. A neighbour that they cover comes back when they leave it. */
function resize(first, last) {
  if (first < 0 || first > last || last >= state.units.length) return;
  const entity = selected();
  if (entity) mark();
  Object.assign(state, { first, last });
  if (!entity) return;
  state.covered.push(...state.entities.filter((other) => overlap(other, range())));
  mark(entity[2]);
  for (const other of state.covered.splice(0).reverse()) {
    if (state.entities.some((one) => overlap(one, other))) state.covered.unshift(other);
    else state.entities.push(other);
  }
}

const EDITS = {
  previous: () => selectAt(state.first - 1),
  next: () => selectAt(state.last + 1),
  entity() {
    const starts = state.units.map((_, at) => at).filter((at) => entityAt(at));
    selectAt(starts.find((at) => at > state.last) ?? starts[0] ?? state.first);
  },
  remove() {
    state.covered = state.covered.filter((other) => !overlap(other, range()));
    mark();
  },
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
  if (state.isTerm) {
    byId("term").textContent = `${range()}` === state.asked.range ? state.asked.text : selectedText();
    byId("label").textContent = selected()[2];
  }
  save();
  if (byId("concept")) suggestConcepts();
}

function save() {
  byId("editor").closest("form").elements.entities.value = JSON.stringify(state.entities);
  const box = byId("new-id")?.closest("label");
  if (box) box.hidden = selected()[3] !== NEW;
}

/** Fetch concepts as options, or return null if a later request has been made meanwhile. */
async function fetchConcepts(path, query) {
  const turn = ++asked;
  const reply = await fetch(`${path}?${new URLSearchParams(query)}`).catch(() => null);
  const html = reply?.ok ? await reply.text() : "";
  return turn === asked ? [...new DOMParser().parseFromString(html, "text/html").querySelectorAll("option")] : null;
}

/** Fill the menu with its fixed choices, the chosen concept and these others. */
function fillMenu(found) {
  const [menu, id] = [byId("concept"), selected()?.[3]];
  const options = [new Option("No concept", "")];
  if (state.isTerm) options.push(new Option("A new concept", NEW), new Option("Let the linker choose", UNKNOWN));
  else options.unshift(new Option("Not judged", UNKNOWN));
  const shown = [...menu.options].find((option) => option.value === id);
  if (id && ![...options, ...found].some((option) => option.value === id)) options.push(shown ?? new Option(id));
  menu.replaceChildren(...options, ...found);
  menu.value = id ?? UNKNOWN;
}

async function suggestConcepts() {
  const entity = selected();
  byId("concept").disabled = byId("find-concept").disabled = !entity;
  byId("found").textContent = "";
  fillMenu([]);
  if (!entity) return void asked++;
  const found = await fetchConcepts("concepts", { text: selectedText(), label: entity[2], id: entity[3] ?? "" });
  if (found && selected() === entity) fillMenu(found);
}

/** Offer what a search finds. It is chosen only if it is the one result. */
async function searchConcepts(text) {
  const entity = selected();
  const found = await fetchConcepts("search-concepts", { text, label: entity[2] });
  if (!found || selected() !== entity) return;
  const outcome = ["Nothing found", "1 found, and chosen,"][found.length] ?? `Choose one of the ${found.length} found`;
  byId("found").textContent = `${outcome} among the concepts of ${entity[2]}.`;
  if (!found.length) return;
  if (found.length === 1) entity[3] = found[0].value;
  fillMenu(found);
  byId("concept").focus();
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
  selected()[3] = target.value === UNKNOWN ? null : target.value;
  save();
});

document.addEventListener("keydown", (event) => {
  if (!event.target.matches("#find-concept, #new-id") || event.key !== "Enter") return;
  event.preventDefault(); // or the form would be sent
  if (event.target.id === "find-concept") searchConcepts(event.target.value);
  else byId("main").focus({ preventScroll: true });
});

document.addEventListener("load-content", start);
start();
