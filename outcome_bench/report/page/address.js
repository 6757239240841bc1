// The address holds the filters and the open task. The page is drawn from it alone.

const asked = (name) => new URLSearchParams(location.hash.slice(1)).get(name) ?? "";

function addressWith(changes) {
  const given = [...new URLSearchParams(location.hash.slice(1))].filter(([name]) => name !== "at");
  const wanted = Object.entries({ ...Object.fromEntries(given), ...changes });
  return `#${new URLSearchParams(wanted.filter(([, value]) => value))}`;
}

// `step` names what led here. A row of steps that may merge, such as keystrokes, is one for Back.
function go(changes, step = "", mayMerge = false) {
  const merges = mayMerge && history.state?.step === step;
  history[merges ? "replaceState" : "pushState"]({ step }, "", addressWith(changes));
  draw();
}

function taskLink(task, className, text) {
  const link = make("a", className, text);
  link.href = addressWith({ task: task.id });
  link.addEventListener("click", (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go({ task: task.id }, asked("task") ? "from a task" : "from the list");
  });
  return link;
}

function scrollAsAsked() {
  if (asked("at")) byId(asked("at"))?.scrollIntoView();
}

for (const link of document.querySelectorAll("nav a")) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    go({ at: link.hash.slice(1) });
    scrollAsAsked();
  });
}
for (const link of document.querySelectorAll("a.flips")) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    go({ search: "", family: "", ...Object.fromEntries(new URLSearchParams(link.hash.slice(1))) });
    scrollAsAsked();
  });
}
