module.exports = {
  require: ["ts-node/register"],
  // Only a guard against a hang: no test measures speed.
  timeout: 600_000,
  slow: 20_000,
  "forbid-only": true,
  "forbid-pending": true,
  // Newer Nodes would load the tests themselves, as ES modules, and bypass ts-node.
  "node-option": process.features.typescript ? ["no-experimental-strip-types"] : [],
};
