import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { Readable } from "node:stream";
import { detect } from "encoding-japanese";
import getStream, { MaxBufferError } from "get-stream";
import { decode } from "iconv-lite";
import { PentestError } from "../provider/common/error";
import { quote } from "../provider/common/text";
import { isObject, type JsonObject, tryJson } from "../provider/common/values";
import type { Io } from "./io";

export interface InputLimit {
  /** What a message calls the input, such as `--accept:` or `The input`. */
  subject: string;
  mebibytes: number;
  /** What to do about an input that is over the limit. */
  fix: string;
}

/** The text of a file, or of stdin for no path or `-`. It may be UTF-8, UTF-16 or Windows-1252. */
export async function readTextInput(io: Io, file: string | undefined, limit: InputLimit): Promise<string> {
  const { subject, mebibytes, fix } = limit;
  const maxBuffer = mebibytes * 1024 * 1024;
  const named = `${subject} ${quote(file ?? "-")}`;
  let stream: Readable | undefined;
  try {
    if (!isStdin(file) && (await stat(file)).size > maxBuffer) throw new MaxBufferError();
    stream = isStdin(file) ? Readable.from(io.stdin()) : createReadStream(file);
    const bytes = await getStream.buffer(stream, { maxBuffer });
    // This detector reads every byte. Those that sample miss a lone accent far into a large file.
    return decode(bytes, detect(bytes, ["UTF16", "UTF8"]) || "windows-1252");
  } catch (error) {
    throw new PentestError(
      error instanceof MaxBufferError
        ? `${named} is over the limit of ${mebibytes} MiB. ${fix}`
        : `${named} cannot be read (${Object(error).code}). Check the path.`,
    );
  } finally {
    stream?.destroy();
  }
}

/**
 * The JSON object in a file, or on stdin. No part of it is ever quoted, as it may hold secrets.
 * @param source the Pulumi command that should have written it
 */
export async function readJsonInput(io: Io, file: string | undefined, source: string): Promise<JsonObject> {
  const refusal = (cause: string, fix = `Give it the output of \`${source}\`.`): PentestError =>
    new PentestError(`The input ${cause}. ${fix}`);
  if (isStdin(file) && io.stdin().isTTY)
    throw refusal("is missing", `Name a file, or pipe \`${source}\` in.`);

  const limit = { subject: "The input", mebibytes: 256, fix: "Split the stack." };
  const text = (await readTextInput(io, file, limit)).trim();
  if (text === "") throw refusal("is empty", `Check that \`${source}\` ran, and wrote to this file or pipe.`);
  const json = tryJson(text);
  if (isObject(json)) return json;
  if (/^\{\s*"sequence"/.test(text)) throw refusal("is a stream of engine events");
  const start = text.search(/^\{\s*"/m);
  if (json === undefined && start > 0 && !text.startsWith("{")) {
    throw refusal(
      `has other text before its JSON, which starts on line ${text.slice(0, start).split(/\r\n?|\n/).length}`,
      "A policy pack can make Pulumi print such text. Drop those lines with `| sed -n '/^{/,$p'`, and keep stderr out of the pipe.",
    );
  }
  if (json !== undefined || !text.startsWith("{")) throw refusal("is not a JSON object");
  throw refusal("is cut off, or has other text mixed in", `Save the whole stdout of \`${source}\`, alone.`);
}

function isStdin(file: string | undefined): file is undefined | "-" {
  return file === undefined || file === "-";
}
