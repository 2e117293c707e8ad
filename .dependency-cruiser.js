// Which folder may import which. docs/architecture.md shows the layout.

/** Each may import from itself, and from those before it. */
const LAYERS = [
  "provider/common/",
  "provider/model/",
  "provider/api/",
  "provider/pentests/",
  "provider/host/",
  "provider/resources/",
  "provider/(review|reconcile)/",
  "provider/index",
  "sdk/",
  "programme/(?!index)",
  "report/",
  "programme/index",
  "cli/",
];

const forbid = (name, from, to) => ({ name, severity: "error", from, to });

module.exports = {
  forbidden: [
    forbid("no-cycles", {}, { circular: true }),
    ...LAYERS.slice(0, -1).map((layer, at) =>
      forbid(
        "imports-point-one-way",
        { path: `^${layer}` },
        { path: LAYERS.slice(at + 1).map((later) => `^${later}`) },
      ),
    ),
    // So that the product and its stand-in cannot share a mistake.
    forbid("sandbox-stands-alone", { path: "^sandbox/" }, { path: "^(provider|sdk|programme|report|cli)/" }),
    forbid("only-its-command-runs-the-sandbox", { pathNot: "^(cli/)?sandbox/" }, { path: "^sandbox/" }),
    forbid("sdk-is-for-programs", { pathNot: "^sdk/" }, { path: "^sdk/" }),
    forbid(
      "reports-know-no-pulumi",
      { path: "^(programme|report)/" },
      { path: "^provider/", pathNot: "^provider/(common|model|api|pentests)/" },
    ),
    forbid("reports-know-no-files", { path: "^(programme|report)/" }, { path: "^fs" }),
    forbid(
      "no-command-imports-another",
      { path: "^cli/(\\w+)/" },
      { path: "^cli/\\w+/", pathNot: "^cli/$1/" },
    ),
    forbid(
      "review-uses-the-entry-points",
      { path: "^cli/review/" },
      { path: "^provider/", pathNot: "^provider/(common/|(review|reconcile)/index)" },
    ),
    forbid(
      "only-the-api-speaks-graphql",
      { pathNot: "^(provider/api|sandbox)/" },
      { path: "/graphql(-request)?/" },
    ),
  ],
  options: { tsPreCompilationDeps: true, doNotFollow: { path: "node_modules" } },
};
