// Preloaded into the provider's process by `Stack.withClock`. Its clock is a file, which the sandbox reads too, and
// moves only when someone sleeps. So a test does not depend on today's date, and a wait of minutes takes no time.
const fs = require("node:fs");
const timers = require("node:timers/promises");

const file = process.env.TEST_CLOCK_FILE;
if (file && process.argv[1]?.includes("dynamic-provider")) {
  let now = Number(fs.readFileSync(file, "utf8"));
  Date.now = () => now;
  timers.setTimeout = async (milliseconds) => {
    const wakeAt = now + milliseconds;
    await timers.setImmediate();
    now = Math.max(now, wakeAt);
    fs.writeFileSync(`${file}.next`, String(now));
    fs.renameSync(`${file}.next`, file);
  };
}
