/** The value of `--baseline`. */
import { existsSync } from "node:fs";
import {
  type Baseline,
  type BaselineUse,
  baselineError,
  restoreBaseline,
  SAVE_IT_AGAIN,
} from "../../programme/gate/baseline";
import { quote } from "../../provider/common/text";
import { UUID } from "../../provider/common/uuid";
import { isObject, tryJson } from "../../provider/common/values";
import { warnerOf } from "../connect";
import { readTextInput } from "../input";
import type { Io } from "../io";

const LIMIT = { subject: "--baseline:", mebibytes: 128, fix: "Give the pentest's id in its place." };

/** A pentest's id as it is, or the baseline that a file holds. */
export async function readBaseline(io: Io, given: string, use: BaselineUse): Promise<string | Baseline> {
  if (given !== "-" && !existsSync(given)) {
    // A file may well be named after its pentest, and a mistyped path must not be sent to the service.
    if (UUID.test(given) && !/\.json$/i.test(given)) return given;
    throw baselineError(given, "is neither a file nor a pentest's id", "Check the path, or the id.");
  }
  const text = (await readTextInput(io, given, LIMIT)).trim();
  if (text === "")
    throw baselineError(
      given,
      "is empty",
      `A shell empties a file that the output is sent to. ${SAVE_IT_AGAIN}`,
    );
  const json = tryJson(text);
  if (!isObject(json)) throw baselineError(given, "is not a whole JSON object", SAVE_IT_AGAIN);
  const baseline = restoreBaseline(given, json, use);
  if (baseline.hasFailed)
    warnerOf(io)(`--baseline: ${quote(given)} failed its own gate. What failed it counts as known.`);
  return baseline;
}
