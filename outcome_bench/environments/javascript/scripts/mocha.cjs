// The project's own arguments name all its files, helpers too. The reporter leaves some out.
exports.command = ({ args, milliseconds, installed }) => {
  const { program, place, major } = installed("mocha");
  const reporter = require.resolve("./mocha-reporter.cjs");
  process.env.MOCHA_UNDER_TEST = place;
  return [
    ...[program, "--require", reporter, "--reporter", reporter, "--timeout", milliseconds],
    ...(major >= 8 ? ["--no-parallel"] : []),
    ...args,
  ];
};
