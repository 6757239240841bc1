// Usage: supervise.cjs RUNNER NODE-OPTIONS -- ARGUMENTS -- FILTERS
//
// Starts a test runner and writes the report. If the runner hangs or dies, the test or file that
// it was at has failed, and the runner is started again for the rest.
const { spawn } = require("child_process");
const fs = require("fs");
const path = require("path");
const { ROOT, journal, relative } = require("./journal.cjs");
const plan = require("./plan.json");

const POLL_MS = 200;
const LONGEST_ARGUMENT = 100000;
const MOST_DEATHS_IN_A_FILE = 3;
// A runner's own limit comes first. Compiling may take longer than any test.
const PATIENCE = { testing: 1.25, loading: 4 };

const words = [[]];
for (const word of process.argv.slice(3)) word === "--" ? words.push([]) : words[words.length - 1].push(word);
const [nodeOptions, args, filters] = words;
const runner = require(`./${process.argv[2]}`);
const report = fs.openSync(plan.report, "w");
const record = (result) => fs.writeSync(report, JSON.stringify(result) + "\n");

const doneFiles = new Set();
const doneTests = new Set();
const deaths = new Map();

function installed(name) {
  for (let folder = process.cwd(); folder !== "/"; folder = path.dirname(folder)) {
    const place = path.join(folder, "node_modules", name);
    if (!fs.existsSync(place)) continue;
    const { bin, version } = require(path.join(place, "package.json"));
    const [major, minor] = version.split(".").map(Number);
    return { place, program: path.join(place, bin[name] || bin), major, minor };
  }
  throw new Error(`${name} is not among the project's dependencies`);
}

// A pattern for the full titles of the tests to leave out, if there are any and they fit in an argument.
function unwanted() {
  const escaped = (title) => title.replace(/[^\w ]/g, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`);
  const titles = plan.leftOut.map((id) => id.slice(id.indexOf("::") + 2).split(" > ").map(escaped).join("[ >]+"));
  const pattern = `\\s*(?:${titles.join("|")})$`;
  return titles.length && pattern.length < LONGEST_ARGUMENT ? pattern : "";
}

function command(files) {
  const absolute = files.map((file) => path.join(ROOT, file));
  const milliseconds = plan.seconds * 1000;
  const given = { args, filters, files: absolute, milliseconds, installed, unwanted: unwanted() };
  return [...nodeOptions, ...runner.command(given)];
}

function take(entry, run) {
  if (entry.found) run.found = entry.found;
  if (entry.at) run.last = entry;
  if (entry.result) record(entry.result);
  if (entry.result?.test) run.last = { at: entry.result.file };
  if (entry.key && entry.result) doneTests.add(entry.key);
  if (entry.done) doneFiles.add(entry.done);
  if (entry.done && entry.done === run.last?.at) run.last = undefined;
  if (entry.again) run.last = undefined;
  if (entry.finished) run.finished = true;
}

// Resolves with what the runner told, once it has ended or been ended.
function start(files) {
  const orders = { ...plan, files, doneFiles: [...doneFiles], doneTests: [...doneTests] };
  fs.writeFileSync(path.join(__dirname, "orders.json"), JSON.stringify(orders));
  const told = fs.openSync(journal, "w+");
  const child = spawn(process.execPath, command(files), {
    detached: true,
    stdio: ["ignore", "inherit", "inherit"],
  });
  const run = {};
  let heard = Date.now();
  let rest = Buffer.alloc(0);

  function listen() {
    rest = Buffer.concat([rest, fs.readFileSync(told)]);
    const end = rest.lastIndexOf("\n") + 1;
    for (const line of rest.toString("utf8", 0, end).split("\n").slice(0, -1)) {
      take(JSON.parse(line), run);
      heard = Date.now();
    }
    rest = rest.subarray(end);
  }

  function kill() {
    try {
      process.kill(-child.pid, "SIGKILL");
    } catch {} // Nothing is left of it.
  }

  const watch = setInterval(() => {
    listen();
    const patience = run.last && !run.last.loading ? PATIENCE.testing : PATIENCE.loading;
    if (Date.now() - heard > patience * plan.seconds * 1000) run.hung = true;
    if (run.hung || run.finished) kill();
  }, POLL_MS);
  return new Promise((resolve) => {
    child.on("exit", (status, signal) => {
      clearInterval(watch);
      kill();
      listen();
      fs.closeSync(told);
      const died = `The process ended early (${signal || `status ${status}`}).`;
      resolve({ ...run, why: run.hung ? `It did not end within ${plan.seconds} seconds.` : died });
    });
  });
}

function blame({ at: file, running: test, key }, message) {
  deaths.set(file, (deaths.get(file) || 0) + 1);
  if (test) record({ test, file, outcome: "failed", message });
  if (key && deaths.get(file) < MOST_DEATHS_IN_A_FILE) return doneTests.add(key);
  record({ file, outcome: "failed", message });
  doneFiles.add(file);
}

async function supervise(files) {
  for (;;) {
    const before = doneFiles.size + doneTests.size;
    const run = await start(files);
    if (run.finished) return;
    const last = run.last || (files.length === 1 && !run.found && { at: files[0] });
    if (last && !doneFiles.has(last.at)) blame(last, run.why);
    const all = run.found || (files.length ? files : runner.list?.(command([])).map(relative) ?? []);
    const left = all.filter((file) => !doneFiles.has(file));
    if (!left.length) return;
    if (doneFiles.size + doneTests.size === before) {
      if (left.length === 1) blame({ at: left[0] }, run.why);
      else if (run.found) await oneByOne(left);
      return;
    }
    files = left;
  }
}

async function oneByOne(files) {
  for (const file of files) await supervise([file]);
}

const wanted = plan.files.length || !runner.find ? plan.files : runner.find(filters).map(relative);
runner.find ? oneByOne(wanted) : supervise(wanted);
