/** An organisation's own list of its networks, and who owns each. */
import { groupBy } from "../provider/common/group";
import { firstPassing } from "../provider/common/search";
import { compare, foldName, oneLine } from "../provider/common/text";
import { type AddressSet, type Span, toSet } from "../provider/model/scope/addresses";

/** One network of an inventory. All its text is other people's. */
export interface InventoryEntry extends Span {
  /** The row's other cells, each with its heading. Together they are its label. */
  fields: [heading: string, cell: string][];
  /** As a spreadsheet numbers it. A plain list of networks has none. */
  row?: number;
  owner?: string;
  /** The URL, company or key variable of the connection that it belongs to. */
  account?: string;
}

/** What people write in a cell that they mean to be empty: a dash, a question mark, "n/a" and so on. */
const PLACEHOLDER = /^([\p{P}\p{Sm}\s]*|#?n\/?a|none|null|nobody|tbd|unknown|unassigned)$/iu;

export class Owners {
  /** In order. Names that differ only in case are one owner, spelt as the inventory first spells it. */
  readonly names: string[];
  readonly #networks: (Span & { owner: string })[];

  constructor(inventory: readonly InventoryEntry[]) {
    const spellings = new Map<string, string>();
    this.#networks = inventory.flatMap(({ first, last, owner: cell = "" }) => {
      if (PLACEHOLDER.test(cell.trim())) return [];
      const written = oneLine(cell.normalize());
      const owner = spellings.get(foldName(written)) ?? written;
      spellings.set(foldName(written), owner);
      return [{ first, last, owner }];
    });
    this.names = [...spellings.values()].sort(compare);
  }

  /** The inventory's own spelling of a name, if it has that owner. */
  find(name: string): string | undefined {
    return this.names.find((known) => foldName(known) === foldName(oneLine(name)));
  }

  networksOf(owners: readonly string[]): AddressSet {
    return toSet(this.#networks.filter(({ owner }) => owners.includes(owner)));
  }

  /**
   * For each address, the owners of the smallest network that holds it. A network without an owner is passed
   * over, and one that is listed with several belongs to them all.
   */
  ofAddresses(addresses: Iterable<bigint>): Map<bigint, string[]> {
    const sorted = [...new Set(addresses)].sort(compare);
    const listings = groupBy(this.#networks, ({ first, last }) => `${first}-${last}`).values();
    const largestFirst = [...listings].sort(([a], [b]) => compare(b.last - b.first, a.last - a.first));
    const owners = new Map<bigint, string[]>();
    for (const listing of largestFirst) {
      const [{ first, last }] = listing;
      const names = [...new Set(listing.map(({ owner }) => owner))].sort(compare);
      const start = firstPassing(sorted, (address) => address >= first);
      const end = firstPassing(sorted, (address) => address > last);
      for (const address of sorted.slice(start, end)) owners.set(address, names);
    }
    return owners;
  }
}
