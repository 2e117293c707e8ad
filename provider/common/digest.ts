import { createHash } from "node:crypto";
import { canonicalJson } from "./values";

/** Equal for equal values. Launch tags and state hold these, so the result must never change. */
export function digest(value: unknown, length: number): string {
  return createHash("sha256").update(canonicalJson(value)).digest("hex").slice(0, length);
}
