/** Invents the hosts that a pentest reaches, so that its results fit its scope. */
import ipaddr from "ipaddr.js";
import type { StoredForm } from "../options";

type Subnet = ReturnType<typeof ipaddr.parseCIDR>;

/** The network of a pentest that has no scope. */
const ANY_NETWORK = ipaddr.parseCIDR("192.0.2.0/23");

/** Up to `amount` addresses of a form's scope, outside its blacklist. Each subnet gives one in turn, so all are reached. */
export function inventHosts(form: StoredForm, amount: number): string[] {
  const scope = subnetsOf(form.op_param_max_scope || form.op_param_min_scope);
  const blacklist = subnetsOf(form.op_param_blacklist);
  const hosts = new Set<string>();
  const lastOffset = amount + 1024;
  for (let offset = 1; offset <= lastOffset && hosts.size < amount; offset++) {
    for (const subnet of scope.length > 0 ? scope : [ANY_NETWORK]) {
      const address = addressIn(subnet, offset);
      const isExcluded = blacklist.some((each) => each[0].kind() === address.kind() && address.match(each));
      if (!isExcluded && hosts.size < amount) hosts.add(address.toString());
    }
  }
  return [...hosts];
}

function subnetsOf(scope: unknown): Subnet[] {
  return String(scope ?? "")
    .split(",")
    .map((entry) => entry.trim())
    .map((entry) => (entry.includes("/") ? entry : `${entry}/${entry.includes(":") ? 128 : 32}`))
    .filter((entry) => ipaddr.isValidCIDR(entry))
    .map((entry) => ipaddr.parseCIDR(entry));
}

/** An offset past the end of the subnet starts again at its beginning. */
function addressIn([network, prefixLength]: Subnet, offset: number): Subnet[0] {
  const bytes = network.toByteArray();
  const within = offset % 2 ** (bytes.length * 8 - prefixLength);
  const added = (at: number): number => Math.floor(within / 256 ** (bytes.length - 1 - at)) % 256;
  return ipaddr.fromByteArray(bytes.map((byte, at) => byte | added(at)));
}
