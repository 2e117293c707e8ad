// What the provider does for one new `OpTemplate` in a preview and an `up`: `oneTemplate.js [UUID to adopt]`.
const provider = require("pulumi-pentest/provider").load("OpTemplate");
const { templateInputs } = require("./context");

async function main(uuid) {
  const declared = {
    uuid,
    opParamMaxScope: ["192.0.2.0/24"],
    featureFlags: { password_spray: true },
  };
  const check = async (preview) => {
    const { inputs, failures = [] } = await provider.check({}, templateInputs("one", declared, preview));
    if (failures.length > 0) throw new Error(JSON.stringify(failures));
    return inputs;
  };
  await check(true);
  await provider.create(await check(false));
}

main(process.argv[2]);
