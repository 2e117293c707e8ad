// npm start: reviews and applies this project against the sandbox, runs each schedule once, and writes status.html.
// The sandbox is a stand-in for the service, and scans nothing. It and the stack's state are thrown away at the end.
// A `connection` in the program would win over the sandbox, so do not rehearse with one.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startSandbox } from "pulumi-pentest/sandbox";
import { sites } from "./sites";

async function rehearse(scratch: string): Promise<void> {
  const sandbox = await startSandbox({ preparingMs: 0, runMs: 0, processingMs: 0 });
  for (const runner of new Set(sites.map(({ runnerName }) => runnerName))) sandbox.portal.addRunner(runner);
  const env = {
    // None of your own keys or backends.
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(PENTEST|PULUMI)_/i.test(name))),
    ...sandbox.env,
    PULUMI_HOME: join(scratch, "home"),
    PULUMI_BACKEND_URL: `file://${scratch}`,
    PULUMI_CONFIG_PASSPHRASE: "rehearsal",
    PULUMI_SKIP_UPDATE_CHECK: "true",
    PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: "true",
  };
  const run = async (command: string): Promise<void> => {
    console.log(`\n$ ${command}`);
    const [code] = await once(spawn(command, { shell: true, env, stdio: "inherit" }), "close");
    if (code !== 0) throw new Error(`The rehearsal ended, as that command exited with ${code}.`);
  };
  try {
    await run("pulumi stack init rehearsal");
    await run("pulumi-pentest review --stack rehearsal --format text --save-plan plan.json");
    await run("pulumi-pentest apply --stack rehearsal --plan plan.json");
    console.log("\nThe sandbox runs each schedule once, without waiting for its night.");
    sandbox.portal.runNewSchedules(0);
    const status = "pulumi-pentest status --inventory sites.csv --column prefix --owner-column owner";
    await run(status);
    await run(`${status} --format html > status.html`);
    console.log("\nOpen status.html. Its findings are invented.");
  } finally {
    await sandbox.close();
  }
}

const scratch = mkdtempSync(join(tmpdir(), "rehearsal-"));
rehearse(scratch)
  .catch((error: Error) => {
    console.error(error.message);
    process.exitCode = 1;
  })
  .finally(() => rmSync(scratch, { recursive: true, force: true }));
