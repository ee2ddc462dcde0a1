// @ts-check
// Logs the results of Playwright Test, in the order of its files.
const { log, relative } = require("./recorder.cjs");

/** @param {any} error */
function words(error) {
  return [error.message ?? error.value, error.location && `at ${relative(error.location.file)}:${error.location.line}`].filter(Boolean).join("\n");
}

module.exports = class {
  /** @type {any[]} */
  tests = [];

  /** @param {unknown} _ @param {any} suite */
  onBegin(_, suite) {
    this.tests = suite.allTests();
  }

  /** @param {any} error */
  onError(error) {
    log({ event: "error", message: words(error) });
  }

  onEnd() {
    const titleOf = (/** @type {any} */ test) => test.titlePath().slice(2).filter(Boolean).join(" › ");
    const isRepeated = new Set(this.tests.map(titleOf)).size < this.tests.length;
    for (const test of this.tests) {
      const result = test.results.at(-1);
      if (test.expectedStatus === "skipped") continue;
      // One that was not skipped on purpose has been held back by another's failure.
      const problems = result?.errors.map(words).join("\n") || `it ${result?.status === "passed" ? "passed, and was to fail" : "did not run"}`;
      const place = result?.errors.find((/** @type {any} */ error) => error.location)?.location ?? test.location;
      log({
        event: "test",
        id: test.id,
        name: `${isRepeated ? `[${test.titlePath()[1]}] ` : ""}${titleOf(test)}`,
        file: relative(test.location.file),
        failure: result?.status === test.expectedStatus ? null : problems,
        failed_at: [relative(place.file), place.line],
        duration_ms: result?.duration,
      });
    }
  }

  printsToStdio() {
    return false;
  }
};
