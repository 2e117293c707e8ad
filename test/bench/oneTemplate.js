// What the provider does for one new `OpTemplate` in a preview and an `up`: `oneTemplate.js [UUID to adopt]`.
const provider = require("pulumi-pentest/provider").load("OpTemplate");

const connection = { baseUrl: process.env.PENTEST_BASE_URL };

async function main(uuid) {
  const declared = {
    uuid,
    opParamMaxScope: ["192.0.2.0/24"],
    featureFlags: { password_spray: true },
  };
  const check = async (preview) => {
    const urn = "urn:pulumi:dev::bench::pulumi-nodejs:dynamic/pentest:OpTemplate::one";
    const context = {
      urn,
      connection,
      preview,
      keys: [],
      connectionKeys: [],
      secretInputs: [],
      configKeys: [],
    };
    const { inputs, failures = [] } = await provider.check({}, { context, ...declared });
    if (failures.length > 0) throw new Error(JSON.stringify(failures));
    return inputs;
  };
  await check(true);
  await provider.create(await check(false));
}

main(process.argv[2]);
