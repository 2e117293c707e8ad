import { createWriteStream, rmSync } from "node:fs";
import { access, constants, mkdir, rename } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { streamReports } from "../../provider/api/operations/reports";
import { requireAbility, type Service } from "../../provider/api/service";
import { withRetries } from "../../provider/api/transport/retry";
import { codeOf, PentestError } from "../../provider/common/error";
import { quote } from "../../provider/common/text";

/** A ZIP archive ends with this record, and a comment of at most 64 KiB. */
const END_OF_ARCHIVE = Buffer.from("PK\u0005\u0006", "latin1");
const TAIL_BYTES = 22 + 65_535;
const SIGNALS = ["SIGINT", "SIGTERM"] as const;

/** Finds out before a long wait that the reports can be saved after it. */
export async function prepareFolder(service: Service, folder: string): Promise<void> {
  requireAbility(service, "reports", "download reports", "Leave --reports out, and use the portal.");
  await mkdir(folder, { recursive: true })
    .then(() => access(folder, constants.W_OK))
    .catch((error: unknown) => refuseFolder(folder, error));
}

/** Streams the archive to disk. It gets its name only once it is whole. */
export async function saveReports(service: Service, opId: string, folder: string): Promise<string> {
  const file = join(folder, `${opId.replace(/[^\w-]/g, "_")}.zip`);
  const partial = `${file}.${process.pid}.part`;
  const discard = (): void => rmSync(partial, { force: true });
  const interrupted = (signal: NodeJS.Signals): void => {
    discard();
    process.kill(process.pid, signal);
  };
  for (const signal of SIGNALS) process.once(signal, interrupted);
  try {
    await withRetries(service.runtime, () => download(service, opId, partial));
    await rename(partial, file);
    return file;
  } catch (error) {
    if (error instanceof PentestError) throw error;
    return refuseFolder(folder, error);
  } finally {
    discard();
    for (const signal of SIGNALS) process.off(signal, interrupted);
  }
}

async function download(service: Service, opId: string, path: string): Promise<void> {
  const file = createWriteStream(path);
  const closed = new Promise<void>((resolve) => file.once("close", resolve));
  // A failed pipeline returns before the file is opened, which would leave it behind.
  await pipeline(streamReports(service, opId), requireArchive, file).finally(() => closed);
}

async function* requireArchive(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  let tail = Buffer.alloc(0);
  for await (const chunk of chunks) {
    tail = Buffer.concat([tail, chunk]).subarray(-TAIL_BYTES);
    yield chunk;
  }
  if (!tail.includes(END_OF_ARCHIVE))
    throw new PentestError(
      "The download of the reports is not a whole ZIP archive. Try again, or use the portal.",
    );
}

function refuseFolder(folder: string, error: unknown): never {
  throw new PentestError(
    `--reports: ${quote(folder)} cannot be written to (${codeOf(error)}). Name another folder.`,
  );
}
