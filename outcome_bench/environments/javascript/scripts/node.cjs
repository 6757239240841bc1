const fs = require("fs");

const ENDING = "{js,cjs,mjs,ts,cts,mts}";
const USUAL = [`**/{*[._-]test,test-*,test}.${ENDING}`, `**/test/**/*.${ENDING}`];

// Node gives each file a process of its own. Here supervise.cjs does, and so can end one alone.
exports.find = (filters) => {
  const isFolder = (word) => fs.statSync(word, { throwIfNoEntry: false })?.isDirectory();
  const globs = filters.map((word) => (isFolder(word) ? `${word}/**/*.${ENDING}` : word));
  const exclude = (name) => name.split("/").includes("node_modules");
  return fs.globSync(globs.length ? globs : USUAL, { exclude }).sort();
};

exports.command = ({ args, files, milliseconds, unwanted }) => [
  ...args,
  `--test-reporter=${require.resolve("./node-reporter.cjs")}`,
  `--test-timeout=${milliseconds}`,
  ...(unwanted ? [`--test-skip-pattern=^${unwanted}`] : []),
  "--test-force-exit",
  ...["--test", "--test-isolation=none"],
  ...files,
];
