import { groupBy } from "../../../provider/common/group";
import { firstPassing } from "../../../provider/common/search";
import { compare } from "../../../provider/common/text";
import type { Span } from "../../../provider/model/scope/addresses";
import { addressOf } from "../../../provider/model/scope/entry";

export interface OwnedNetwork extends Span {
  owner: string;
}

/**
 * For each address, the owner of the smallest network that holds it. A network without an owner is passed
 * over, and one that is listed with several belongs to them all.
 */
export function ownersOf(ips: Iterable<string>, networks: readonly OwnedNetwork[]): Map<string, string> {
  const hosts = [...new Set(ips)]
    .flatMap((ip) => {
      const address = addressOf(ip);
      return address === undefined ? [] : [{ ip, address }];
    })
    .sort((a, b) => compare(a.address, b.address));
  const listings = groupBy(
    networks.filter(({ owner }) => owner !== ""),
    ({ first, last }) => `${first}-${last}`,
  );
  const largestFirst = [...listings.values()].sort(([a], [b]) => compare(b.last - b.first, a.last - a.first));
  const owners = new Map<string, string>();
  for (const listing of largestFirst) {
    const [{ first, last }] = listing;
    const owner = [...new Set(listing.map((network) => network.owner))].sort(compare).join(", ");
    const start = firstPassing(hosts, ({ address }) => address >= first);
    const end = firstPassing(hosts, ({ address }) => address > last);
    for (const { ip } of hosts.slice(start, end)) owners.set(ip, owner);
  }
  return owners;
}
