// The provider's clock under `Stack.withClock`. It is a file, which the sandbox reads too, and moves only when someone
// sleeps. So a test does not depend on today's date, and a wait of minutes takes no time.
const fs = require("node:fs");
const timers = require("node:timers/promises");

exports.useClock = (file) => {
  let now = Number(fs.readFileSync(file, "utf8"));
  Date.now = () => now;
  timers.setTimeout = async (milliseconds) => {
    const wakeAt = now + milliseconds;
    await timers.setImmediate();
    now = Math.max(now, wakeAt);
    fs.writeFileSync(`${file}.next`, String(now));
    fs.renameSync(`${file}.next`, file);
  };
};

// It is preloaded into every Node process that the engine starts.
if (process.env.TEST_CLOCK_FILE && process.argv[1]?.includes("dynamic-provider"))
  exports.useClock(process.env.TEST_CLOCK_FILE);
