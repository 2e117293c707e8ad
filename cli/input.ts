import { isUtf8 } from "node:buffer";
import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { Readable } from "node:stream";
import getStream, { MaxBufferError } from "get-stream";
import { codeOf, PentestError } from "../provider/common/error";
import { count, decodeText, quote } from "../provider/common/text";
import { isObject, type JsonObject, tryJson } from "../provider/common/values";
import type { Io } from "./io";

export interface InputRules {
  /** What a message calls the input, such as `--accept:` or `The input`. */
  subject: string;
  mebibytes: number;
  /** What to do about an input that is over the limit. */
  fix: string;
}

/** A parsed object takes some 20 times the memory of `{}`. Pulumi's own JSON is under this at the size limit. */
const MAX_JSON_OBJECTS = 3_000_000;

/** The text of a file, or of stdin for no path or `-`. It is UTF-8, or UTF-16 with a byte-order mark. */
export async function readTextInput(io: Io, file: string | undefined, rules: InputRules): Promise<string> {
  const named = `${rules.subject} ${quote(file ?? "-")}`;
  const bytes = await readBytes(io, file, named, rules);
  const text = decodeText(bytes);
  const nul = text.indexOf("\0");
  if (nul >= 0) {
    throw new PentestError(
      `${named} has a NUL character on line ${lineAt(text, nul)}, as a binary file does, or UTF-16 without a byte-order mark. Remove it, or save the file as UTF-8 text.`,
    );
  }
  // The decoder puts this in place of bytes that it cannot read.
  const unread = text.indexOf("\ufffd");
  if (unread >= 0 && !isUtf8(bytes)) {
    throw new PentestError(
      `${named} is not UTF-8: line ${lineAt(text, unread)} has a character of another encoding, such as Windows-1252. Save it as UTF-8, which Excel calls "CSV UTF-8" and PowerShell -Encoding utf8.`,
    );
  }
  return text;
}

async function readBytes(
  io: Io,
  file: string | undefined,
  named: string,
  rules: InputRules,
): Promise<Buffer> {
  const maxBuffer = rules.mebibytes * 1024 * 1024;
  let stream: Readable | undefined;
  try {
    if (!isStdin(file) && (await stat(file)).size > maxBuffer) throw new MaxBufferError();
    stream = isStdin(file) ? Readable.from(io.stdin()) : createReadStream(file);
    return await getStream.buffer(stream, { maxBuffer });
  } catch (error) {
    throw new PentestError(
      error instanceof MaxBufferError
        ? `${named} is over the limit of ${rules.mebibytes} MiB. ${rules.fix}`
        : `${named} cannot be read (${codeOf(error)}). Check the path.`,
    );
  } finally {
    stream?.destroy();
  }
}

function lineAt(text: string, index: number): number {
  return text.slice(0, index).split(/\r\n?|\n/).length;
}

/**
 * The JSON object in a file, or on stdin. No part of it is ever quoted, as it may hold secrets.
 * @param source the Pulumi command that should have written it
 */
export async function readJsonInput(io: Io, file: string | undefined, source: string): Promise<JsonObject> {
  const refusal = (cause: string, fix = `Give it the output of \`${source}\`.`): PentestError =>
    new PentestError(`The input ${cause}. ${fix}`);
  if (isStdin(file) && io.stdin().isTTY)
    throw refusal("is missing", `Give --stack NAME, name a file, or pipe \`${source}\` in.`);

  const rules = { subject: "The input", mebibytes: 256, fix: "Split the stack." };
  const text = (await readTextInput(io, file, rules)).trim();
  if (text === "") throw refusal("is empty", `Check that \`${source}\` ran, and wrote to this file or pipe.`);
  if (hasTooManyObjects(text))
    throw refusal(`is over the limit of ${count(MAX_JSON_OBJECTS, "object")} and lists`);
  const json = tryJson(text);
  if (isObject(json)) return json;
  if (/^\{\s*"sequence"/.test(text)) throw refusal("is a stream of engine events");
  const start = text.search(/^\{\s*"/m);
  if (json === undefined && start > 0 && !text.startsWith("{")) {
    throw refusal(
      `has other text before its JSON, which starts on line ${lineAt(text, start)}`,
      "A policy pack can make Pulumi print such text. Drop those lines with `| sed -n '/^{/,$p'`, and keep stderr out of the pipe.",
    );
  }
  if (json !== undefined || !text.startsWith("{")) throw refusal("is not a JSON object");
  throw refusal("is cut off, or has other text mixed in", `Save the whole stdout of \`${source}\`, alone.`);
}

function hasTooManyObjects(json: string): boolean {
  const opening = /[[{]/g;
  let found = 0;
  while (opening.test(json)) if (++found > MAX_JSON_OBJECTS) return true;
  return false;
}

function isStdin(file: string | undefined): file is undefined | "-" {
  return file === undefined || file === "-";
}
