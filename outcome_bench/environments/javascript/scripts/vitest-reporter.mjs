import { createRequire } from "node:module";

const journal = createRequire(import.meta.url)("./journal.cjs");

const OUTCOMES = { pass: "passed", fail: "failed", skip: "skipped", todo: "skipped" };
const titles = (task) => (!task || task.filepath ? [] : [...titles(task.suite), task.name]);
const fileOf = (task) => task.filepath ?? task.file.filepath;
const errorOf = (task) => task.result?.errors?.[0] ?? task.result?.error;
const testsOf = (task) => (task.tasks ? task.tasks.flatMap(testsOf) : [task]);
const idOf = (test) => journal.idOf(fileOf(test), titles(test));
const hasRun = (test) => ["pass", "fail"].includes(test.result?.state);

function tell(test, state, error) {
  journal.result(fileOf(test), idOf(test), OUTCOMES[state] ?? "skipped", error);
}

function close(suite) {
  const failure = errorOf(suite); // Of a hook, whose tests are skipped.
  for (const test of testsOf(suite).filter((each) => !hasRun(each))) {
    tell(test, failure ? "fail" : "skip", failure);
  }
  if (!suite.filepath) return;
  if (failure) journal.broken(suite.filepath, failure);
  else journal.done(suite.filepath);
}

// It has the hooks of old versions and of new ones. onTaskUpdate is in all.
export default class Reporter {
  onInit(vitest) {
    this.vitest = vitest;
  }

  onPathsCollected(files = []) {
    journal.found(files);
  }

  onTestRunStart(specifications) {
    journal.found(specifications.map(({ moduleId }) => moduleId));
  }

  onTestModuleQueued({ moduleId }) {
    journal.loading(moduleId);
  }

  onTaskUpdate(updates) {
    const tasks = updates.map(([id]) => this.vitest.state.idMap.get(id)).filter((task) => task?.result);
    const tests = tasks.filter((task) => !task.tasks);
    for (const test of tests.filter(hasRun)) tell(test, test.result.state, errorOf(test));
    for (const suite of tasks.filter((task) => task.tasks && OUTCOMES[task.result.state])) close(suite);
    for (const test of tests.filter((each) => each.result.state === "run")) {
      journal.running(fileOf(test), idOf(test));
    }
  }

  onFinished() {
    this.onTestRunEnd();
  }

  // A worker that dies ends the whole run in some versions.
  onTestRunEnd() {
    const files = this.vitest.state.getFiles();
    const ended = files.filter((file) => OUTCOMES[file.result?.state ?? file.mode]);
    ended.forEach(close);
    if (ended.length === files.length) journal.finished();
  }
}
