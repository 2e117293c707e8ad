module.exports = {
  require: ["ts-node/register", "test/support/random.ts"],
  // Only a guard against a hang: no test measures speed.
  timeout: 600_000,
  slow: 20_000,
  "forbid-only": true,
  // Otherwise the tests after a failed hook are not run, and nothing says so.
  "fail-hook-affected-tests": true,
  "node-option": [
    // The random histories make much short-lived garbage.
    "max-semi-space-size=64",
    // Newer Nodes would load the tests themselves, as ES modules, and bypass ts-node.
    ...(process.features.typescript ? ["no-experimental-strip-types"] : []),
  ],
};
