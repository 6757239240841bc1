// The table of tasks. Text only ever enters the page as text nodes, never as markup.
"use strict";

const PAGE = 200;
const MARKS = { correct: "✓", wrong: "✗", lost: "?" };
const byId = (id) => document.getElementById(id);
const tasks = JSON.parse(byId("data").textContent);
let limit = PAGE;

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

const OUTCOMES = {
  "": () => true,
  differ: (shares) => new Set(shares).size > 1,
  never: (shares) => shares.length && shares.every((share) => share === 0),
  always: (shares) => shares.length && shares.every((share) => share === 1),
};

function matches(task) {
  const text = [task.id, task.subject, task.variant, task.encounter, ...task.causes].join(" ").toLowerCase();
  const shares = task.scores.filter(([, of]) => of).map(([right, of]) => right / of);
  return (
    text.includes(byId("search").value.trim().toLowerCase()) &&
    ["", task.family].includes(byId("family").value) &&
    OUTCOMES[byId("outcome").value](shares)
  );
}

function row(task) {
  const button = make("button", "", task.subject);
  button.addEventListener("click", () => open(task));
  return make(
    "tr",
    "",
    make("td", "", button),
    ...task.scores.map(([right, of]) => make("td", "number", of ? `${right}/${of}` : "-")),
    make("td", "", `${task.family} ${task.variant}${task.encounter && `, step ${task.step}, ${task.encounter}`}`),
    make("td", "", task.causes.join(", ")),
  );
}

function draw() {
  const found = tasks.filter(matches);
  byId("rows").replaceChildren(...found.slice(0, limit).map(row));
  byId("shown").value = `${found.length} of ${tasks.length} tasks`;
  byId("more").hidden = found.length <= limit;
}

async function unpack(packed) {
  const bytes = Uint8Array.from(atob(packed), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

const REAL_PATCH = "The real change";
const PATCH = "Its change";

function part(title, text) {
  const kind = (line) => ({ "+": "added", "-": "removed", "@": "hunk" })[line[0]];
  const isPatch = [REAL_PATCH, PATCH].includes(title);
  const lines = isPatch ? text.split(/(?<=\n)/, 5000).map((line) => make("span", kind(line), line)) : [text];
  const shown = lines.reduce((length, line) => length + (line.textContent ?? line).length, 0);
  return make("div", "", make("p", "who", title), make("pre", "", ...lines, text.slice(shown)));
}

function earlier(task, step) {
  const found = tasks.find((each) => each.corpus === task.corpus && each.step === step);
  const button = make("button", "earlier", `Drew on step ${step}: ${found.subject}`);
  button.addEventListener("click", () => open(found));
  return button;
}

function transcript({ arm, repeat, outcome, summary, events, findings, drew_on }, real, task) {
  const beside = ([title, text]) => (title === PATCH && real ? make("div", "patches", part(title, text), part(...real)) : part(title, text));
  return make(
    "article",
    "",
    make("h3", "", `${MARKS[outcome]} ${arm}, repeat ${repeat}: ${outcome}`),
    make("p", "summary", summary),
    ...drew_on.map((step) => earlier(task, step)),
    ...findings.map(beside),
    ...events.flatMap(([who, text]) => [make("p", "who", who), make("pre", who, text)]),
  );
}

async function open(task) {
  const { facts, attempts } = await unpack(task.packed);
  const repeats = [...new Set(attempts.map((attempt) => attempt.repeat))];
  const real = facts.find(([name]) => name === REAL_PATCH);
  byId("title").textContent = task.id;
  byId("story").replaceChildren(
    make("dl", "", ...facts.filter((fact) => fact !== real).flatMap(([name, text]) => [make("dt", "", name), make("dd", "", make("pre", "", text))])),
    ...repeats.map((repeat) => make("div", real ? "arms work" : "arms", ...attempts.filter((a) => a.repeat === repeat).map((a) => transcript(a, real, task)))),
  );
  if (!byId("detail").open) byId("detail").showModal();
  byId("detail").scrollTop = 0;
}

for (const family of new Set(tasks.map((task) => task.family))) byId("family").add(new Option(family, family));
for (const id of ["search", "family", "outcome"]) {
  byId(id).addEventListener("input", () => {
    limit = PAGE;
    draw();
  });
}
byId("more").addEventListener("click", () => {
  limit += PAGE;
  draw();
});
draw();
