// The list of tasks.

const PAGE = 100;
const FILTERS = ["search", "arm", "outcome", "family", "sort"];
const controls = byId("filters").elements;
let limit = PAGE;
let listed = null;

const share = ({ right, of }) => (of ? right / of : NaN);
const gain = (task, arm) => (task.apart || data.control === null ? 0 : share(task.arms[arm]) - share(task.arms[data.control]) || 0);
const gains = (task, arms) => arms.map((arm) => gain(task, arm));
const shares = (task, arms) => arms.map((arm) => share(task.arms[arm])).filter((each) => each >= 0);
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

const OUTCOMES = {
  gained: (task, arms) => gains(task, arms).some((each) => each > 0),
  lost: (task, arms) => gains(task, arms).some((each) => each < 0),
  differ: (task, arms) => gains(task, arms).some(Boolean),
  never: (task, arms) => Math.max(...shares(task, arms)) === 0,
  always: (task, arms) => Math.min(...shares(task, arms)) === 1,
};
const ORDERS = {
  loss: (task, arms) => sum(gains(task, arms)),
  gain: (task, arms) => -sum(gains(task, arms)),
  tokens: (task, arms) => -sum(arms.map((arm) => task.arms[arm].tokens)),
  subject: (task) => task.subject.toLowerCase(),
};

function found(arms) {
  const words = controls.search.value.toLowerCase().split(/\s+/);
  const [outcome, order] = [OUTCOMES[controls.outcome.value], ORDERS[controls.sort.value]];
  const holdsWords = (task) => {
    task.lowered ??= [task.id, task.subject, task.kind, task.text].join(" ").toLowerCase();
    return words.every((word) => task.lowered.includes(word) || arms.some((arm) => task.arms[arm].causes.join().includes(word)));
  };
  const tasks = data.rows.filter(
    (task) => ["", task.family].includes(controls.family.value) && (!outcome || outcome(task, arms)) && holdsWords(task),
  );
  if (!order) return tasks;
  const keyed = tasks.map((task) => [order(task, arms), task]);
  return keyed.sort(([one], [other]) => (one > other) - (one < other)).map(([, task]) => task);
}

function cell(task, arm) {
  const { right, of, causes } = task.arms[arm];
  const [kind, mark] = [["wrong", " ▼"], ["", ""], ["correct", " ▲"]][Math.sign(gain(task, arm)) + 1];
  return make("td", "", make("span", kind, of ? `${right}/${of}${mark}` : "-"), make("small", "", causes.join(", ")));
}

function drawList() {
  const wanted = JSON.stringify(FILTERS.map(asked));
  if (wanted !== listed?.wanted) limit = PAGE;
  else if (limit === listed.limit) return;
  listed = { wanted, limit };
  for (const name of FILTERS) {
    const control = controls[name];
    if (control.value !== asked(name)) control.value = asked(name);
    if (control.selectedIndex < 0) control.value = "";
  }
  const arms = [...data.arms.keys()].filter((arm) => arm === data.control || ["", data.arms[arm]].includes(controls.arm.value));
  const tasks = found(arms);
  const row = (task) =>
    make("tr", "", make("td", "", taskLink(task, "", task.subject), make("small", "", task.kind)), ...arms.map((arm) => cell(task, arm)));
  byId("columns").replaceChildren(...["Subject", ...arms.map((arm) => data.arms[arm])].map((name) => make("th", "", name)));
  byId("rows").replaceChildren(...tasks.slice(0, limit).map(row));
  byId("shown").value = `${tasks.length} of ${data.rows.length} tasks`;
  byId("more").hidden = tasks.length <= limit;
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
byId("more").addEventListener("click", () => {
  limit += PAGE;
  draw();
});
addEventListener("popstate", draw);
draw();
scrollAsAsked();
