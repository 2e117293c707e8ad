import { isUtf8 } from "node:buffer";
import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { PentestError } from "../provider/common/error";
import { quote } from "../provider/common/text";
import { isObject, type JsonObject, tryJson } from "../provider/common/values";
import type { Io } from "./io";

const MAX_BYTES = 256 * 1024 * 1024;

/**
 * The JSON object in a file, or on stdin. No part of it is ever quoted, as it may hold secrets.
 * @param source the Pulumi command that should have written it
 */
export async function readJsonInput(io: Io, file: string | undefined, source: string): Promise<JsonObject> {
  const refusal = (cause: string, fix = `Give it the output of \`${source}\`.`): PentestError =>
    new PentestError(`The input ${cause}. ${fix}`);
  const tooLarge = refusal("is over the limit of 256 MiB", "Split the stack.");
  const isStdin = file === undefined || file === "-";
  if (isStdin && io.stdin().isTTY) throw refusal("is missing", `Name a file, or pipe \`${source}\` in.`);

  const chunks: Buffer[] = [];
  try {
    if (!isStdin && (await stat(file)).size > MAX_BYTES) throw tooLarge;
    let size = 0;
    for await (const chunk of isStdin ? io.stdin() : createReadStream(file)) {
      size += chunk.length;
      if (size > MAX_BYTES) throw tooLarge;
      chunks.push(chunk);
    }
  } catch (error) {
    if (error === tooLarge) throw error;
    throw refusal(`${quote(file ?? "-")} cannot be read (${Object(error).code})`, "Check the path.");
  }

  const text = decode(Buffer.concat(chunks)).trim();
  if (text === "") throw refusal("is empty", `Check that \`${source}\` ran, and wrote to this file or pipe.`);
  const json = tryJson(text);
  if (isObject(json)) return json;
  if (/^\{\s*"sequence"/.test(text)) throw refusal("is a stream of engine events");
  if (json !== undefined || !text.startsWith("{")) throw refusal("is not a JSON object");
  throw refusal("is cut off, or has other text mixed in", `Save the whole stdout of \`${source}\`, alone.`);
}

/** JSON begins with an ASCII character, so even without a byte-order mark UTF-16 shows in the first two bytes. */
function decode(bytes: Buffer): string {
  const [first, second] = bytes;
  if (first === 0xff || second === 0) return new TextDecoder("utf-16le").decode(bytes);
  if (first === 0xfe || first === 0) return new TextDecoder("utf-16be").decode(bytes);
  return new TextDecoder(isUtf8(bytes) ? "utf-8" : "windows-1252").decode(bytes);
}
