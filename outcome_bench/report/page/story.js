// One task in full, with the arms side by side.

const REAL_PATCH = "The real change";
const PATCH = "Its change";
const MOST_LINES = 5000;
const SPEAKERS = {
  memory: "The memory showed",
  agent: "The agent said",
  call: "The agent called",
  result: "It got back",
  error: "It got an error",
  notice: "The harness said",
};
let opened = "";

// Each line in an element of the kind that `tagged` gives it, or as plain text.
function lined(text, tagged) {
  const lines = text.split(/(?<=\n)/, MOST_LINES);
  return [...lines.map(tagged), text.slice(lines.join("").length)];
}

function part(title, text) {
  const kind = (line) => ({ "+": "added", "-": "removed", "@": "hunk" })[line[0]];
  const isPatch = [REAL_PATCH, PATCH].includes(title);
  const body = isPatch ? lined(text, (line) => make("span", kind(line), line)) : [text];
  return make("div", "", make("p", "who", title), make("pre", "", ...body));
}

function spoken([who, text], marks) {
  const holds = (line) => ["memory", "result"].includes(who) && marks.some((mark) => line.includes(mark));
  const title = SPEAKERS[who] ?? who[0].toUpperCase() + who.slice(1);
  return make(
    "div",
    "",
    make("p", "who", holds(text) ? `${title} (the evidence is marked)` : title),
    make("pre", who, ...(holds(text) ? lined(text, (line) => (holds(line) ? make("mark", "", line) : line)) : [text])),
  );
}

function earlier(task, step) {
  const found = data.rows.find((each) => each.corpus === task.corpus && each.stretch === task.stretch && each.step === step);
  return found ? taskLink(found, "earlier", `Drew on step ${step}: ${found.subject}`) : "";
}

const outcomeOf = ({ outcome }) => make("span", outcome, `${MARKS[outcome]} ${outcome}`);

function answers(answer, trials) {
  const said = ([text, right] = ["-"]) =>
    right === undefined ? text : make("span", right ? "correct" : "wrong", `${right ? MARKS.correct : MARKS.wrong} ${text}`);
  const fields = Object.entries(answer);
  const row = (head, ...cells) => make("tr", "", make("th", "", head), ...cells.map((cell) => make("td", "", cell)));
  const table = make(
    "table",
    "answers wrap",
    make("tr", "", ...["", ...trials.map(({ arm }) => arm)].map((name) => make("th", "", name))),
    row("Outcome", ...trials.map(outcomeOf)),
    ...fields.map(([name]) => row(name, ...trials.map((trial) => said(trial.answer[name])))),
  );
  return make("div", "scroll", table);
}

function transcript(trial, task, { marks, real, briefings }) {
  const beside = ([title, text]) => (title === PATCH && real ? make("div", "patches", part(title, text), part(...real)) : part(title, text));
  return make(
    "article",
    "",
    make("h4", "", `${trial.arm}: `, outcomeOf(trial)),
    make("p", "remark", trial.summary),
    ...briefings[trial.briefing].map(([title, text]) => make("details", "", make("summary", "", title), make("pre", "", text))),
    ...trial.drew_on.map((step) => earlier(task, step)),
    ...trial.findings.map(beside),
    ...trial.events.map((event) => spoken(event, marks)),
  );
}

async function story(task) {
  const [{ facts, answer, marks, trials }, briefings] = await Promise.all([task.packed, data.briefings].map(unpack));
  const real = facts.find(([name]) => name === REAL_PATCH);
  const [question, ...rest] = facts.filter((fact) => fact !== real);
  const right = Object.entries(answer).map(([name, words]) => `${name}: ${words}`);
  const repeat = (number) => {
    const own = data.arms.flatMap((arm) => trials.filter((each) => each.repeat === number && each.arm === arm));
    const columns = make("div", "arms", ...own.map((each) => transcript(each, task, { marks, real, briefings })));
    return [make("h3", "", `Repeat ${number}`), answers(answer, own), columns];
  };
  return [
    make("p", "remark", [task.id, task.kind].filter(Boolean).join(" · ")),
    question ? part(...question) : "",
    right.length ? part("Right answer", right.join("\n")) : "",
    rest.length ? make("details", "", make("summary", "", "How it is checked"), ...rest.map((fact) => part(...fact))) : "",
    ...[...new Set(trials.map((trial) => trial.repeat))].flatMap(repeat),
  ];
}

async function drawStory() {
  const task = data.rows.find(({ id }) => id === asked("task"));
  if (opened === (task?.id ?? "")) return;
  opened = task?.id ?? "";
  if (!task) return byId("detail").close();
  const parts = await story(task);
  if (opened !== task.id) return;
  byId("title").textContent = task.subject;
  byId("story").replaceChildren(...parts);
  if (!byId("detail").open) byId("detail").showModal();
  byId("detail").scrollTop = 0;
}

byId("close").addEventListener("click", () => byId("detail").close());
byId("detail").addEventListener("close", () => {
  if (!opened || byId("detail").open) return;
  if (history.state?.step === "from the list") history.back();
  else go({ task: "" });
});
