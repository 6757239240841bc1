// The list of tasks.

const PAGE = 100;
const FILTERS = [...Object.keys(NO_FILTERS), "sort"];
const controls = byId("filters").elements;
let listed = null;

function cell(task, arm) {
  const { right, of } = task.arms[arm];
  const [kind, mark] = [["wrong", " ▼"], ["", ""], ["correct", " ▲"]][Math.sign(gain(task, arm)) + 1];
  const words = inWords(talliesOf(task.arms[arm])).map((each) => make("small", "", each));
  return make("td", "", make("span", kind, of ? `${right}/${of}${mark}` : "-"), ...words);
}

// A value that no control offers is left out.
function wantedFilters() {
  for (const name of FILTERS) {
    const control = controls[name];
    if (control.value !== asked(name)) control.value = asked(name);
    if (control.selectedIndex < 0) control.value = "";
  }
  return Object.fromEntries(FILTERS.map((name) => [name, controls[name].value]));
}

function drawList() {
  const wanted = wantedFilters();
  if (JSON.stringify(wanted) === JSON.stringify(listed?.wanted)) return;
  const [found, chosen] = [filtered(wanted), chosenArms(wanted.arm)];
  listed = { wanted, found, columns: [...data.arms.keys()].filter((arm) => arm === data.control || chosen.includes(arm)) };
  const times = () => sum(found.flatMap(({ task, arms }) => arms.map((arm) => talliesOf(task.arms[arm]).filter((each) => fits(each, wanted)).length)));
  byId("columns").replaceChildren(...["Subject", ...listed.columns.map((arm) => data.arms[arm])].map((name) => make("th", "", name)));
  byId("shown").value = `${found.length} of ${data.rows.length} tasks`;
  byId("times").value = wanted.cause ? `${wanted.cause}: ${count(times(), "time")}` : "";
  byId("clear").hidden = Object.keys(NO_FILTERS).every((name) => !wanted[name]);
  byId("rows").replaceChildren();
  drawMore();
}

function drawMore() {
  const drawn = byId("rows").children.length;
  const row = ({ task }) =>
    make("tr", "", make("td", "", taskLink(task, "", task.subject), make("small", "", task.kind)), ...listed.columns.map((arm) => cell(task, arm)));
  byId("rows").append(...listed.found.slice(drawn, drawn + PAGE).map(row));
  byId("more").hidden = listed.found.length <= drawn + PAGE;
}

function draw() {
  drawList();
  drawStory();
}

for (const family of new Set(data.rows.map((task) => task.family))) {
  if (family) controls.family.add(new Option(family, family));
}
byId("filters").addEventListener("submit", (event) => event.preventDefault());
byId("filters").addEventListener("input", ({ target }) => go({ [target.name]: target.value }, target.name, target.name === "search"));
byId("clear").addEventListener("click", () => go(NO_FILTERS));
byId("more").addEventListener("click", drawMore);
addEventListener("popstate", draw);
draw();
scrollAsAsked();
