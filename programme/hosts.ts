/** The hosts that a pentest reached, and how a host of one pentest is recognised in another. */
import { type ListedHost, listHosts } from "../provider/api/operations/hosts";
import type { Service } from "../provider/api/service";
import type { Pentest } from "../provider/api/types";
import { groupBy } from "../provider/common/group";
import { firstPassing } from "../provider/common/search";
import { foldName } from "../provider/common/text";
import { type AddressSet, toSet } from "../provider/model/scope/addresses";
import { addressOf } from "../provider/model/scope/entry";
import { scopeOf } from "../provider/model/scope/scope";
import { addressOfFinding, type Finding, firstHostName } from "./weaknesses/finding";

export interface ReachedHost {
  /** Its main address comes first. */
  addresses: bigint[];
  /** In lower case. Absent unless the service shows one that no other host of the pentest has. */
  name?: string;
}

/** The ranges that mean another place in every organisation, and may at every site. */
export const PRIVATE_ADDRESSES = scopeOf([
  ...["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "169.254.0.0/16", "127.0.0.0/8"],
  ...["fc00::/7", "fe80::/10", "::1"],
]).addresses;

/** The hosts that the service lists as in a pentest's scope, and those on which it found a weakness. */
export class ReachedHosts {
  readonly all: ReachedHost[] = [];
  /** False if there is no host list, so that only the hosts with weaknesses are known. */
  readonly isListed: boolean;
  readonly #byAddress = new Map<bigint, ReachedHost>();
  readonly #byName = new Map<string, ReachedHost>();

  constructor(listed: readonly ListedHost[] | undefined, findings: readonly Finding[]) {
    this.isListed = listed !== undefined;
    const withFindings = new Set(findings.flatMap((finding) => addressOfFinding(finding) ?? []));
    const byName = groupBy(listed ?? [], ({ name = "" }) => firstHostName([foldName(name)]));
    for (const [name, namesakes] of byName) {
      for (const each of namesakes) {
        const addresses = each.addresses.flatMap((address) => addressOf(address) ?? []);
        if (
          addresses.length > 0 &&
          (each.isInScope || addresses.some((address) => withFindings.has(address)))
        )
          this.#add({ addresses, name: namesakes.length === 1 ? name : undefined });
      }
    }
    for (const address of withFindings)
      if (!this.#byAddress.has(address)) this.#add({ addresses: [address] });
  }

  #add(host: ReachedHost): void {
    this.all.push(host);
    if (host.name !== undefined) this.#byName.set(host.name, host);
    // Many hosts may have one second address, such as that of a container bridge.
    for (const [at, address] of host.addresses.entries())
      if (at === 0 || !this.#byAddress.has(address)) this.#byAddress.set(address, host);
  }

  at(address: bigint | undefined): ReachedHost | undefined {
    return address === undefined ? undefined : this.#byAddress.get(address);
  }

  named(name: string | undefined): ReachedHost | undefined {
    return name === undefined ? undefined : this.#byName.get(name);
  }

  /**
   * The host that another pentest saw at an address, perhaps under a name. If both pentests have a unique name,
   * the name decides, so a laptop is found at its new address, and its successor is not taken for it.
   * @param mayHaveMoved false if this pentest did not have the address in scope. Two sites may each have a "dc01".
   */
  find(address: bigint, name: string | undefined, mayHaveMoved: boolean): ReachedHost | undefined {
    const moved = mayHaveMoved ? this.named(name) : undefined;
    if (moved) return moved;
    const host = this.at(address);
    return name !== undefined && host?.name !== undefined && host.name !== name ? undefined : host;
  }

  /** How many of them have an address in a scope. Without a scope, all. */
  countIn(scope: AddressSet | undefined): number {
    return this.all.filter(({ addresses }) => !scope || addresses.some((each) => holds(scope, each))).length;
  }

  get addresses(): AddressSet {
    return toSet(Array.from(this.#byAddress.keys(), (address) => ({ first: address, last: address })));
  }
}

/** A pentest's host list, or `undefined` if the service has no host lists at all. */
export async function readHostList(service: Service, pentest: Pentest): Promise<ListedHost[] | undefined> {
  if (!service.dialect.can("hosts")) return undefined;
  return listHosts(service, pentest.opId, { expected: pentest.hostsCount });
}

/** How many hosts a pentest reached: by its list, or else by the service's own count. */
export function countReached({ hostsCount = 0 }: Pentest, hosts: ReachedHosts | undefined): number {
  return hosts?.isListed ? hosts.all.length : hostsCount;
}

export function holds(set: AddressSet, address: bigint): boolean {
  const span = set[firstPassing(set, ({ last }) => last >= address)];
  return span !== undefined && span.first <= address;
}

/** What a verdict adds where the service has no host lists. */
export const WITHOUT_HOST_LISTS = "The service lists no hosts, so each pentest's scope stands in for them";
