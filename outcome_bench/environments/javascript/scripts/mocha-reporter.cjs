// A reporter, which also has mocha load one file at a time and leave out what has been run.
const fs = require("fs");
const path = require("path");
const { createRequire } = require("module");
const journal = require("./journal.cjs");

const exported = createRequire(path.join(process.env.MOCHA_UNDER_TEST, "index.js"))("mocha");
const Mocha = exported.default || exported;
const orders = journal.orders();
const exit = process.exit.bind(process);
const DECLARES_TESTS = /\b(describe|context|it|suite|test)(\.\w+)?\s*[('"]/;

const testsOf = (suite) => [...suite.tests, ...suite.suites.flatMap(testsOf)];
const titles = (node) => (node.parent ? [...titles(node.parent), node.title] : []);
const isHelper = (file) => !DECLARES_TESTS.test(fs.readFileSync(file, "utf8"));

function chosen(all) {
  const wanted = orders.files.map((file) => path.join(journal.ROOT, file));
  const files = [...new Set([...all.map((file) => path.resolve(file)), ...wanted])]
    .filter((file) => !wanted.length || wanted.includes(file) || isHelper(file))
    .filter((file) => !orders.doneFiles.includes(journal.relative(file)));
  journal.found(files);
  return files;
}

// Yields for each file to be loaded. One that fails can leave its suite open, and later files
// would land in that. So mocha then starts again without it.
function* loading(mocha) {
  const files = chosen(mocha.files);
  let whole = true;
  for (const file of files) {
    journal.loading(file);
    mocha.files = [file];
    const failure = yield;
    if (failure) journal.broken(file, failure.error);
    whole = whole && !failure;
  }
  mocha.files = files;
  journal.again();
  if (!whole) exit(1);
}

const { loadFiles, loadFilesAsync } = Mocha.prototype;

Mocha.prototype.loadFiles = function (then) {
  const steps = loading(this);
  for (let failure; !steps.next(failure).done; ) {
    try {
      failure = void loadFiles.call(this);
    } catch (error) {
      failure = { error };
    }
  }
  if (then) then();
};

if (loadFilesAsync) {
  Mocha.prototype.loadFilesAsync = async function (...options) {
    const steps = loading(this);
    for (let failure; !steps.next(failure).done; ) {
      failure = await loadFilesAsync.apply(this, options).then(() => {}, (error) => ({ error }));
    }
  };
}

module.exports = function Reporter(runner) {
  const fileOf = (node) => node.file || (node.parent && fileOf(node.parent)) || "";
  const idOf = (test) => journal.idOf(fileOf(test), titles(test));
  const keys = new Map(); // Titles may repeat.
  const counts = new Map();
  for (const test of testsOf(runner.suite)) {
    const id = idOf(test);
    counts.set(id, (counts.get(id) || 0) + 1);
    keys.set(test, `${id} ${counts.get(id)}`);
  }
  const done = new Set(orders.doneTests);
  const leftOut = new Set(orders.leftOut);
  const keyOf = (test) => keys.get(test) || keys.get(test.retriedTest?.());

  (function prepare(suite) {
    suite.bail(false);
    suite.tests = suite.tests.filter((test) => !done.has(keyOf(test)) && !leftOut.has(idOf(test)));
    suite.suites.forEach(prepare);
  })(runner.suite);

  function tell(test, outcome, error) {
    done.add(keyOf(test));
    journal.result(fileOf(test), idOf(test), outcome, error, keyOf(test));
  }
  const waiting = (suite) => testsOf(suite).filter((test) => !done.has(keyOf(test)));

  let current;
  runner.on("test", (test) => journal.running(fileOf((current = test)), idOf(test), keyOf(test)));
  runner.on("hook", (hook) => {
    const test = current && !done.has(keyOf(current)) ? current : waiting(hook.parent)[0];
    if (test) journal.running(fileOf(test), idOf(test), keyOf(test));
  });
  runner.on("pass", (test) => tell(test, "passed"));
  runner.on("pending", (test) => tell(test, "skipped"));
  runner.on("fail", (failed, error) => {
    if (failed.type === "test") tell(failed, "failed", error);
    // Mocha drops the rest of a suite whose hook fails.
    else if (failed.type === "hook") waiting(failed.parent).forEach((test) => tell(test, "failed", error));
  });
  runner.on("end", () => {
    // It also gives up when a test throws after it has passed.
    const gaveUp = runner._abort && waiting(runner.suite).length;
    gaveUp ? journal.again() : journal.finished();
    exit(0);
  });
};
