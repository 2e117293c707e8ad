import type { Problem } from "../../common/problem";
import { printable } from "../../common/text";

/** Which resource of this run manages which template. Two on one would undo each other's writes. */
export class Claims {
  readonly #owners = new Map<string, string>();
  readonly #declared = new Set<string>();

  /** Notes that the program declares this resource. One that is only in state, about to go, claims nothing. */
  declare(urn: string): void {
    this.#declared.add(urn);
  }

  claim(urn: string, field: "uuid" | "templateName", value: string): Problem[] {
    if (!this.#declared.has(urn)) return [];
    const key = `${field} ${value.toLowerCase()}`;
    const owner = this.#owners.get(key) ?? urn;
    this.#owners.set(key, owner);
    if (owner === urn) return [];
    const cause = `names the template that ${printable(owner)} manages too`;
    return [{ field, cause, fix: "Declare each template in one resource." }];
  }
}
