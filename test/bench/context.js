/** The inputs that the SDK would send for an `OpTemplate`, for the workloads that run without Pulumi. */
exports.templateInputs = (name, { uuid, ...form }, preview = false) => ({
  uuid,
  ...form,
  context: {
    urn: `urn:pulumi:dev::bench::pulumi-nodejs:dynamic/pentest:OpTemplate::${name}`,
    preview,
    form,
    connection: { baseUrl: process.env.PENTEST_BASE_URL },
    keys: [],
    emptyOutputs: [],
    connectionKeys: [],
    secretInputs: [],
    config: { keys: [], secretKeys: [] },
  },
});
