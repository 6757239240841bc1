// What a reporter tells supervise.cjs, which writes the report from it. Each line is written at
// once, since the next test may end the process.
const fs = require("fs");
const path = require("path");
const { inspect } = require("util");

const { appendFileSync, readFileSync } = fs; // Tests may mock these.
const { stringify } = JSON;
const ROOT = "/repo";
const MESSAGE_LINES = 30;

const journal = path.join(__dirname, "journal");
const write = (entry) => appendFileSync(journal, stringify(entry) + "\n");
const relative = (file) => path.relative(ROOT, path.resolve(file.replace(/^file:\/\//, "")));
const plain = (text) =>
  String(text).replace(/\x1b\[[\d;]*m/g, "").replace(/(file:\/\/)?(?<![\w/.])\/repo\//g, "");
const idOf = (file, titles) => `${relative(file)}::${plain(titles.filter(Boolean).join(" > "))}`;

function failingLine(stack, file) {
  const frames = [...stack.matchAll(/^\s+at (?:async )?(?:.*?\()?([^()\n]+):(\d+):\d+\)?$/gm)];
  const ours = frames.filter(([, name]) => !/^\/|^node:|node_modules/.test(name));
  for (const [, name, line] of [...ours.filter(([, name]) => name === file), ...ours]) {
    try {
      const text = readFileSync(path.join(ROOT, name), "utf8").split("\n")[line - 1];
      return `at ${name}:${line}: ${text.trim().slice(0, 200)}`;
    } catch {} // One of node's own files.
  }
  return "";
}

function values(error, said) {
  if (error.showDiff === false || error.generatedMessage) return "";
  if (error.expected === undefined && error.actual === undefined) return "";
  const show = (value) => (typeof value === "string" ? value : inspect(value, { depth: 4 }));
  const [expected, actual] = [error.expected, error.actual].map(show);
  if (said.includes(expected)) return "";
  return `expected: ${expected.slice(0, 600)}\nactual: ${actual.slice(0, 600)}`;
}

// `error` is an exception, or the text of one with its stack.
function explain(error, file) {
  const isObject = typeof error === "object" && error !== null;
  const stack = plain((isObject && error.stack) || "" + (isObject ? "" : error));
  const whole = !isObject ? stack : error.message === undefined ? inspect(error) : `${error.name || "Error"}: ${error.message}`;
  const said = plain(whole)
    .split(/\n\s+at .*(?::\d+:\d+|<anonymous>)\)?$|\nRequire stack:/m)[0]
    .split("\n")
    .filter((line) => line.trim() && !/^\s*>?\s*\d* \|( |$)/.test(line)) // Excerpts of source.
    .slice(0, MESSAGE_LINES)
    .join("\n");
  const parts = [said, isObject && plain(values(error, said)), failingLine(stack, relative(file))];
  return parts.filter(Boolean).join("\n");
}

module.exports = {
  ROOT,
  journal,
  relative,
  idOf,
  // What supervise.cjs wants of this start of the runner.
  orders: () => JSON.parse(readFileSync(path.join(__dirname, "orders.json"), "utf8")),
  found: (files) => write({ found: files.map(relative) }),
  loading: (file) => write({ at: relative(file), loading: true }),
  running: (file, test, key) => write({ at: relative(file), running: test, key }),
  result: (file, test, outcome, error, key) => {
    const message = outcome === "failed" ? explain(error, file) : undefined;
    write({ result: { test, file: relative(file), outcome, message }, key });
  },
  broken: (file, error) => {
    const result = { file: relative(file), outcome: "failed", message: explain(error, file) };
    write({ result, done: result.file });
  },
  done: (file) => write({ done: relative(file) }),
  again: () => write({ again: true }),
  finished: () => write({ finished: true }),
};
