// One file at a time, so that it is known which one hangs.
function serial(version) {
  if (version >= 101) return ["--no-file-parallelism"];
  return version >= 29 && version < 100 ? ["--single-thread"] : [];
}

exports.command = ({ args, filters, files, milliseconds, installed, unwanted }) => {
  const { program, major, minor } = installed("vitest");
  const version = major * 100 + minor;
  return [
    ...[program, "run", ...(files.length ? files : filters), ...args, ...serial(version)],
    `--reporter=${require.resolve("./vitest-reporter.mjs")}`,
    ...(unwanted ? [`--testNamePattern=^(?!${unwanted})`] : []),
    ...(version >= 29 ? ["--coverage.enabled=false"] : []),
    ...(version >= 32 ? ["--bail=0", `--test-timeout=${milliseconds}`] : []),
    ...(version >= 200 ? ["--sequence.shuffle.tests=false"] : []),
  ];
};
