const { execFileSync } = require("child_process");

exports.command = ({ args, filters, files, milliseconds, installed, unwanted }) => {
  const { program, major, minor } = installed("jest");
  return [
    ...[program, ...args, "--runInBand", "--ci", "--coverage=false", "--bail=0", "--watchman=false"],
    `--reporters=${require.resolve("./jest-reporter.cjs")}`,
    ...(major * 100 + minor >= 2409 ? [`--testTimeout=${milliseconds}`] : []),
    ...(unwanted ? [`--testNamePattern=^(?!${unwanted})`] : []),
    "--forceExit",
    ...(files.length ? ["--runTestsByPath", ...files] : filters),
  ];
};

// Jest does not tell a reporter which files it will run.
exports.list = (command) =>
  execFileSync(process.execPath, [...command, "--listTests"], { encoding: "utf8" })
    .split("\n")
    .filter((line) => line.startsWith("/"));
