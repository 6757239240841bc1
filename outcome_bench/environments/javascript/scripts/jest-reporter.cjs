const journal = require("./journal.cjs");

const idOf = (file, test) => journal.idOf(file, [...test.ancestorTitles, test.title]);

function tell(file, test) {
  const outcome = ["passed", "failed"].includes(test.status) ? test.status : "skipped";
  journal.result(file, idOf(file, test), outcome, test.failureMessages[0]);
}

module.exports = class Reporter {
  onTestStart({ path }) {
    journal.loading(path);
  }

  onTestCaseStart({ path }, test) {
    journal.running(path, idOf(path, test));
  }

  onTestCaseResult({ path }, test) {
    tell(path, test);
  }

  // Before version 26, this is all that jest tells.
  onTestResult({ path }, { testResults, testExecError, failureMessage }) {
    for (const test of testResults) tell(path, test);
    if (testExecError) journal.broken(path, failureMessage.replace(/.*Test suite failed to run/, ""));
    else journal.done(path);
  }

  onRunComplete() {
    journal.finished();
  }

  getLastError() {}
};
