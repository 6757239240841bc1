// The address holds the filters and the open task. The page is drawn from it alone.

const asked = (name) => new URLSearchParams(location.hash.slice(1)).get(name) ?? "";

function addressWith(changes) {
  const given = [...new URLSearchParams(location.hash.slice(1))].filter(([name]) => name !== "at");
  const wanted = Object.entries({ ...Object.fromEntries(given), ...changes });
  return `#${new URLSearchParams(wanted.filter(([, value]) => value))}`;
}

// `step` names what led here. A row of steps that may merge, such as keystrokes, is one for Back.
function go(changes, step = "", mayMerge = false) {
  const merges = mayMerge && (history.state?.step ?? "") === step;
  history[merges ? "replaceState" : "pushState"]({ step }, "", addressWith(changes));
  draw();
}

// A link that changes the address, and so also opens in a new tab.
function linkTo(changes, follow, className, ...children) {
  const link = make("a", className, ...children);
  link.href = addressWith(changes);
  onPlainClick(link, follow);
  return link;
}

function onPlainClick(link, follow) {
  link.addEventListener("click", (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    follow();
  });
}

function taskLink(task, className, text, trial = "") {
  const changes = { task: task.id, trial };
  return linkTo(changes, () => go(changes, asked("task") ? "from a task" : "from the list"), className, text);
}

// Within the open task, so that Back and Close still lead to where it was opened from.
const stay = (changes) => go(changes, history.state?.step, true);

function scrollAsAsked() {
  if (asked("at")) byId(asked("at"))?.scrollIntoView();
}

for (const link of document.querySelectorAll("nav a")) {
  onPlainClick(link, () => {
    go({ at: link.hash.slice(1) });
    scrollAsAsked();
  });
}
for (const link of document.querySelectorAll("a.count")) {
  onPlainClick(link, () => {
    go({ ...NO_FILTERS, ...Object.fromEntries(new URLSearchParams(link.hash.slice(1))) });
    scrollAsAsked();
  });
}
