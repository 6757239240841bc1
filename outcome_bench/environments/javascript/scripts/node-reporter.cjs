const journal = require("./journal.cjs");

const [file] = journal.orders().files;

module.exports = async function* reporter(events) {
  const titles = [];
  journal.loading(file);
  for await (const { type, data } of events) {
    if (type === "test:start") titles.splice(data.nesting, Infinity, data.name);
    if (type === "test:dequeue" && !data.nesting) journal.running(file);
    if (type !== "test:pass" && type !== "test:fail") continue;
    const { error, type: kind } = data.details;
    const cause = error?.cause ?? error;
    const isFile = !data.nesting && journal.relative(data.name) === file;
    if (isFile && error) journal.broken(file, cause);
    if (isFile || kind === "suite") continue;
    const outcome = data.skip || data.todo ? "skipped" : error ? "failed" : "passed";
    const id = journal.idOf(file, [...titles.slice(0, data.nesting), data.name]);
    journal.result(file, id, outcome, cause);
  }
  journal.finished();
};
