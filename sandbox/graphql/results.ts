import type { Finding } from "../options";
import type { SandboxOp } from "../portal/op";
import { columnsOf, type PageInput, page, select } from "./page";
import type { World } from "./views";

const WEAKNESS_COLUMNS = columnsOf("uuid", "name", "vuln_name", "severity", "score");

type WeaknessRow = Finding & { uuid: string; vuln_name: string };

/** The last selection of each op, so that a long list is not sorted again for every page. */
const selections = new WeakMap<SandboxOp, { key: string; from: readonly Finding[]; rows: WeaknessRow[] }>();

export function weaknessesPage(world: World, op: SandboxOp, input: PageInput): object {
  const rows = op.hasResults ? selectWeaknesses(world, op, input) : [];
  return { weaknesses: page(rows, input).map((row) => weaknessView(world, op, row)) };
}

export function hostsPage({ quirks }: World, op: SandboxOp, input: PageInput): object {
  const addresses = op.hasResults ? (op.hosts ?? op.findings.flatMap(({ ip }) => ip ?? [])) : [];
  const rows = [
    ...Array.from(new Set(addresses), (ip) => ({ name: ip, ip, is_in_scope: true })),
    ...op.hostsOutOfScope.map((ip) => ({ name: ip, ip, is_in_scope: false })),
  ];
  return { hosts: page(select(rows, columnsOf("ip"), input, quirks), input) };
}

function selectWeaknesses({ quirks }: World, op: SandboxOp, input: PageInput): WeaknessRow[] {
  const { findings } = op;
  const { page_num = 1, ...query } = input;
  const key = JSON.stringify([query, quirks, findings.length, quirks.unstablePages && page_num]);
  const last = selections.get(op);
  if (page_num > 1 && last?.key === key && last.from === findings) return last.rows;
  const all = findings.map((finding, at) => ({
    ...finding,
    uuid: `${op.id.slice(0, 24)}${String(at).padStart(12, "0")}`,
    vuln_name: finding.name,
  }));
  const rows = select(all, WEAKNESS_COLUMNS, input, quirks);
  selections.set(op, { key, from: findings, rows });
  return rows;
}

function weaknessView({ origin }: World, op: SandboxOp, row: WeaknessRow): object {
  const { vulnId, name, ip, fix } = row;
  return {
    ...row,
    op_id: op.id,
    vuln_id: vulnId,
    vuln: {
      id: vulnId,
      name,
      description: "Invented for the sandbox. Nothing was scanned.",
      mitigations: fix === undefined ? [] : [{ description: fix }],
    },
    affected_asset_display_name: row.asset ?? ip,
    affected_host:
      ip === null || row.withoutHost
        ? null
        : {
            ip,
            host_names: row.hostNames ?? [`host-${ip.split(".").at(-1)}.example`],
            os_names: ["Sandbox OS"],
          },
    has_proof: row.hasProof ?? false,
    vuln_cisa_kev: row.isKnownExploited ?? false,
    portal_url: row.link ?? `${origin}/portal/weaknesses/${row.uuid}`,
  };
}
