module.exports = {
  require: ["ts-node/register"],
  // Only a guard against a hang: no test measures speed.
  timeout: 300_000,
  slow: 30_000,
  "forbid-only": true,
  "forbid-pending": true,
  // Newer Nodes would load the tests themselves, as ES modules, and bypass ts-node.
  "node-option": process.features.typescript ? ["no-experimental-strip-types"] : [],
};
