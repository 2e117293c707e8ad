/** A launch script that starts no agent. */
export function launchScript(url: string): string {
  return `#!/bin/sh
# From the pulumi-pentest sandbox. It scans nothing: it only tells the sandbox that the agent started.
exec curl -fsS --noproxy '*' -X POST '${url}'
`;
}

/** A ZIP archive with one file. */
export function reportArchive(opId: string): Buffer {
  const { zipSync }: typeof import("fflate") = require("fflate");
  const content = Buffer.from(`Invented report for the sandbox op ${opId}. Nothing was scanned.\n`);
  return Buffer.from(zipSync({ "README.txt": content }, { level: 0 }));
}
