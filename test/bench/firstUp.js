// What the provider does in a first `up`: `firstUp.js Schedule|Op COUNT ENTRIES [FREEZES]`. It prints the bytes that it read.
const { subscribe } = require("node:diagnostics_channel");
const { load } = require("pulumi-pentest/provider");
const { templateInputs } = require("./context");

const AT_ONCE = 8;
const sockets = [];
subscribe("net.client.socket", ({ socket }) => sockets.push(socket));
const providers = { OpTemplate: load("OpTemplate"), Op: load("Op"), Schedule: load("Schedule") };

/** One freeze of three days in each of the coming months, so that every schedule's lines must list dates. */
function configWithFreezes(count) {
  const day = (ahead) => new Date(Date.now() + ahead * 86_400_000).toISOString().slice(0, 10);
  const freezes = Array.from({ length: count }, (_, at) => ({
    ...{ from: day(12 + at * 30), to: day(14 + at * 30) },
    timeZone: "Europe/Berlin",
  }));
  return { keys: ["guardrails"], secretKeys: [], guardrails: JSON.stringify({ freezes }) };
}

const freezes = Number(process.argv[5] ?? 0);
const config = freezes > 0 ? { config: configWithFreezes(freezes) } : {};

async function create(type, name, form, { context, ...own } = {}) {
  const { uuid: _, ...common } = templateInputs(name, form);
  const urn = common.context.urn.replace("OpTemplate", type);
  const news = { ...common, ...own, context: { ...common.context, urn, ...config, ...context } };
  const { inputs, failures = [] } = await providers[type].check({}, news);
  if (failures.length > 0) throw new Error(JSON.stringify(failures));
  return providers[type].create(inputs);
}

async function createSite(type, at, entries) {
  const hosts = Array.from(
    { length: entries },
    (_, n) => `10.${at % 256}.${Math.floor(n / 100)}.${(n % 100) * 2}`,
  );
  const form = { opParamMaxScope: hosts, runnerName: `runner ${at}` };
  if (type === "Op") return create(type, `site-${at}`, form, { organization: "bench" });
  const { id, outs } = await create("OpTemplate", `site-${at}`, form);
  const template = {
    uuid: id,
    declared: form,
    lastReply: outs.__heldForm,
    isSealed: false,
    hasSecretScope: false,
  };
  const window = { days: "Mon-Thu", from: "22:00", to: "05:00", timeZone: "Europe/Berlin" };
  return create(type, `site-${at}`, {}, { template: id, startOn: "Mon", window, context: { template } });
}

async function main(type, count, entries) {
  let next = 0;
  const work = async () => {
    while (next < count) await createSite(type, next++, entries);
  };
  await Promise.all(Array.from({ length: AT_ONCE }, work));
  console.log(sockets.reduce((total, { bytesRead }) => total + bytesRead, 0));
}

main(process.argv[2], Number(process.argv[3]), Number(process.argv[4]));
