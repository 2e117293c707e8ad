// Loaded with --require: the last line of stderr is what the process used.
const { readFileSync, writeSync } = require("node:fs");

/** Linux carries `maxRSS` over from the parent, which here holds a large sandbox. */
function peakKilobytes() {
  if (process.platform !== "linux") return process.resourceUsage().maxRSS;
  return Number(/VmHWM:\s*(\d+)/.exec(readFileSync("/proc/self/status", "utf8"))[1]);
}

process.on("exit", () => {
  const { user, system } = process.cpuUsage();
  writeSync(2, `\n${JSON.stringify({ cpu: (user + system) / 1e6, memory: peakKilobytes() / 1024 })}\n`);
});
