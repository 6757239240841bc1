// One task in full. Answers stand side by side, and a change to code gets the whole width.

const MOST_LINES = 5000;
let opened = { task: null, trial: null };

const nameOf = ({ arm, repeat }) => `${arm}/${repeat}`;
const outcomeOf = ({ outcome }) => make("span", outcome, `${MARKS[outcome]} ${outcome}`);
const row = (head, ...cells) => make("tr", "", make("th", "", head), ...cells.map((cell) => make("td", "", cell)));
const tucked = (title, text) => make("details", "", make("summary", "", title), make("pre", "", text));
const headRow = (names) => make("tr", "", ...["", ...names].map((name) => make("th", "", name)));

function spoken([who, text], marks) {
  const holds = (line) => ["memory", "result"].includes(who) && marks.some((mark) => line.includes(mark));
  if (!holds(text)) return part(data.speakers[who], text, who);
  const lines = text.split(/(?<=\n)/, MOST_LINES);
  const marked = [...lines.map((line) => (holds(line) ? make("mark", "", line) : line)), text.slice(lines.join("").length)];
  return make("div", "", make("p", "who", `${data.speakers[who]} (the evidence is marked)`), make("pre", who, ...marked));
}

function opening(trial, task) {
  return [
    make("h4", "", `${trial.arm}: `, outcomeOf(trial)),
    make("p", "remark", trial.summary),
    ...trial.drew_on.map((step) => earlier(task, step, "Drew on", trial)),
  ];
}

function transcript(trial, { marks, paragraphs }) {
  return [
    ...trial.briefing.map(([title, places]) => tucked(title, places.map((place) => paragraphs[place]).join("\n\n"))),
    ...trial.events.map((event) => spoken(event, marks)),
  ];
}

function sideBySide(task, whole) {
  const said = ([text, right] = ["-"]) =>
    right === undefined ? text : make("span", right ? "correct" : "wrong", `${right ? MARKS.correct : MARKS.wrong} ${text}`);
  const column = (trial) =>
    make("article", "", ...opening(trial, task), ...explanations(task, trial).above, ...trial.findings.map((each) => part(...each)), ...transcript(trial, whole));
  return [...new Set(whole.trials.map((trial) => trial.repeat))].flatMap((repeat) => {
    const own = data.arms.flatMap((arm) => whole.trials.filter((each) => each.repeat === repeat && each.arm === arm));
    const fields = Object.keys(whole.answer).map((name) => row(name, ...own.map((trial) => said(trial.answer[name]))));
    const answers = make("table", "answers wrap", headRow(own.map(({ arm }) => arm)), row("Outcome", ...own.map(outcomeOf)), ...fields);
    return [make("h3", "", `Repeat ${repeat}`), make("div", "scroll", answers), make("div", "arms", ...own.map(column))];
  });
}

function talliesOfTrial(task, { trials }, trial) {
  const at = trials.filter((each) => each.arm === trial.arm).indexOf(trial);
  return task.arms[data.arms.indexOf(trial.arm)].tallies[at].map((place) => TALLIES[place]);
}

// The one in the address. Else the first that the filters ask for, and a memory's miss before others.
function chosenTrial(task, whole) {
  const arms = listed.found.find((each) => each.task === task)?.arms ?? [];
  const rank = (trial) => [
    nameOf(trial) === asked("trial"),
    arms.includes(data.arms.indexOf(trial.arm)),
    talliesOfTrial(task, whole, trial).some((each) => fits(each, listed.wanted)),
    trial.outcome === "wrong" || trial.whys.some((why) => why.is_miss),
    trial.arm !== data.arms[data.control],
  ].map(Number).join("");
  return whole.trials.reduce((best, trial) => (rank(trial) > rank(best) ? trial : best));
}

function chooser(task, whole, chosen) {
  const repeats = [...new Set(whole.trials.map((trial) => trial.repeat))];
  const choice = (arm, repeat) => {
    const trial = whole.trials.find((each) => each.arm === arm && each.repeat === repeat);
    if (!trial) return "-";
    const words = inWords(talliesOfTrial(task, whole, trial)).map((each) => make("small", "", each));
    const link = linkTo({ trial: nameOf(trial) }, () => stay({ trial: nameOf(trial) }), "", outcomeOf(trial), ...words);
    if (trial === chosen) link.ariaCurrent = "true";
    return link;
  };
  const rows = repeats.map((repeat) => row(`Repeat ${repeat}`, ...data.arms.map((arm) => choice(arm, repeat))));
  return make("div", "scroll tries", make("table", "wrap", headRow(data.arms), ...rows));
}

function oneAtATime(task, whole) {
  const trial = chosenTrial(task, whole);
  const { above, notesOn } = explanations(task, trial);
  const files = drawnFiles(trial.files ?? [], whole.real, notesOn);
  const work = [
    ...opening(trial, task),
    ...above,
    ...trial.findings.map((each) => part(...each)),
    make("h3", "", trial.files?.length ? "Its change, beside the real one" : "It handed in no change"),
    ...files,
    make("h3", "", "What it did"),
    ...transcript(trial, whole),
  ];
  return [chooser(task, whole, trial), make("article", "work", ...work)];
}

async function story(task) {
  const [own, paragraphs] = await Promise.all([unpack(task.packed), (data.unpacked ??= unpack(data.paragraphs))]);
  const whole = { facts: [], real: [], answer: {}, marks: [], ...own, paragraphs };
  const [question, ...rest] = whole.facts;
  const right = Object.entries(whole.answer).map(([name, words]) => `${name}: ${words}`);
  const isWork = whole.trials.some((trial) => trial.files || whole.real.length);
  return [
    make("p", "remark", [task.id, task.kind].filter(Boolean).join(" · ")),
    question ? (isWork ? tucked : part)(...question) : "",
    right.length ? part("Right answer", right.join("\n")) : "",
    rest.length ? make("details", "", make("summary", "", "How it is checked"), ...rest.map((fact) => part(...fact))) : "",
    ...(isWork ? oneAtATime : sideBySide)(task, whole),
  ];
}

function neighbour(step) {
  const at = listed.found.findIndex(({ task }) => task === opened.task);
  return at < 0 ? undefined : listed.found[at + step]?.task;
}

async function drawStory() {
  const [before, task] = [opened, data.rows.find(({ id }) => id === asked("task")) ?? null];
  if (before.task === task && before.trial === asked("trial")) return;
  const now = (opened = { task, trial: asked("trial") });
  if (!task) return byId("detail").close();
  const parts = await story(task);
  if (opened !== now) return;
  byId("title").textContent = task.subject;
  byId("previous").disabled = !neighbour(-1);
  byId("following").disabled = !neighbour(1);
  byId("story").replaceChildren(...parts);
  if (!byId("detail").open) byId("detail").showModal();
  if (before.task === task) byId("story").querySelector("[aria-current]")?.focus({ preventScroll: true });
  else byId("detail").scrollTop = 0;
}

byId("previous").addEventListener("click", () => stay({ task: neighbour(-1).id, trial: "" }));
byId("following").addEventListener("click", () => stay({ task: neighbour(1).id, trial: "" }));
byId("close").addEventListener("click", () => byId("detail").close());
byId("detail").addEventListener("close", () => {
  if (!opened.task || byId("detail").open) return;
  if (history.state?.step === "from the list") history.back();
  else go({ task: "", trial: "" });
});
