import type { Problem } from "../../common/problem";
import { closest, printable } from "../../common/text";
import { CONFIG_KEY } from "./types";

const NAMESPACE = "pentest";

/**
 * Guardrails that were put under another namespace, where they would guard nothing.
 * @param configKeys every key of the stack's config, each with its namespace
 */
export function namespaceProblems(
  configKeys: readonly string[],
  projectName: string,
): { errors: Problem[]; warnings: string[] } {
  const errors: Problem[] = [];
  const warnings: string[] = [];
  for (const key of configKeys) {
    const [namespace = "", name = ""] = key.split(":");
    if (namespace === NAMESPACE || !closest(name.replace(/^pentest\W/i, ""), ["guardrails"])) continue;
    if (namespace === projectName) {
      // Pulumi puts a key that has no namespace there, but the program may have a use of its own for it.
      warnings.push(
        `${printable(key)} guards nothing. If it holds rules of engagement, rename it ${CONFIG_KEY}.`,
      );
    } else if (closest(namespace, [NAMESPACE, "pulumi-pentest"])) {
      errors.push({
        field: key,
        cause: "is not read, so it guards nothing",
        fix: `Rename it ${CONFIG_KEY}.`,
      });
    }
  }
  return { errors, warnings };
}
