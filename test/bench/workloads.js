// One measurement of the built package: `workloads.js scope 100000` prints its figures as JSON.
const { fork } = require("node:child_process");
const { once } = require("node:events");
const { readFileSync } = require("node:fs");
const { templateInputs } = require("./context");

const peakMegabytes = () => process.resourceUsage().maxRSS / 1024;

/** Reads a scope file of hosts, subnets, ranges, IPv6 and comments, in no order. */
function scope(size) {
  const { parseForm } = require("../../dist/provider/model/form/parse");
  const { scopeOf } = require("../../dist/provider/model/scope/scope");
  const lines = Array.from({ length: size }, (_, at) => {
    const n = (at * 7919) % size;
    const net = `${10 + (n >> 16)}.${(n >> 8) & 255}.${n & 255}`;
    return [
      `${net}.1`,
      `${net}.0/25 # office`,
      `${net}.4-7`,
      `2001:db8:${(n & 0xffff).toString(16)}:${(n >> 16) * 2}::/64`,
    ][at % 4];
  });
  const text = lines.join("\n");
  const start = performance.now();
  const { form, problems } = parseForm({ opParamMaxScope: text });
  const read = scopeOf(form.opParamMaxScope).addresses.length;
  if (size > 100_000 ? problems.length !== 1 : read !== size) throw new Error("The scope was misread.");
  return { time: (performance.now() - start) / 1000, memory: peakMegabytes() };
}

/** Reads one column of the table on stdin, as a program does with a file. */
function csv(size) {
  const text = readFileSync(0, "utf8");
  const { fromCsv } = require("pulumi-pentest").scope;
  const before = peakMegabytes();
  const start = performance.now();
  if (fromCsv(text, "prefix").length !== size) throw new Error("The table was misread.");
  return { time: (performance.now() - start) / 1000, memory: peakMegabytes(), before };
}

/** Creates, previews, refreshes and updates templates, eight at a time. The sandbox is in another process. */
async function lifecycles(size) {
  const server = fork(__filename, ["sandbox"]);
  const [env] = await once(server, "message");
  Object.assign(process.env, env);
  const provider = require("pulumi-pentest/provider").load("OpTemplate");
  const limit = require("p-limit")(8);
  const each = (step) => Promise.all(Array.from({ length: size }, (_, at) => limit(step, at)));
  const check = async (at, olds, zerologon) => {
    const form = {
      opParamMaxScope: [`10.${at >> 8}.${at & 255}.0/24`],
      maximumRunTime: 240,
      featureFlags: { password_spray: true, zerologon, udp_scan: true },
    };
    return (await provider.check(olds, templateInputs(`site-${at}`, form))).inputs;
  };
  const before = process.cpuUsage();
  const inputs = await each((at) => check(at, {}, false));
  const made = await each((at) => provider.create(inputs[at]));
  await each(async (at) => provider.diff(made[at].id, made[at].outs, await check(at, inputs[at], false)));
  await each((at) => provider.read(made[at].id, made[at].outs));
  await each(async (at) => provider.update(made[at].id, made[at].outs, await check(at, inputs[at], true)));
  const { user, system } = process.cpuUsage(before);
  server.kill();
  return { cpu: (user + system) / 1e6, memory: peakMegabytes() };
}

async function main(name, size) {
  if (name === "sandbox") process.send((await require("pulumi-pentest/sandbox").startSandbox()).env);
  else console.log(JSON.stringify(await { scope, csv, lifecycles }[name](Number(size))));
}

main(...process.argv.slice(2));
