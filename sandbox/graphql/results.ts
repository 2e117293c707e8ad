import type { SandboxFinding } from "../options";
import type { SandboxLogEntry, SandboxOp } from "../portal/op";
import { columnsOf, type PageColumns, type PageInput, page, select } from "./page";
import { timestamp, type World } from "./world";

const WEAKNESS_COLUMNS = columnsOf("uuid", "name", "vuln_name", "severity", "score");

type WeaknessRow = SandboxFinding & { uuid: string; vuln_name: string };

/** The lists whose pages are being read, so that a long one is not built and sorted again for every page. */
const selections = new Map<string, readonly object[]>();
const MAX_SELECTIONS = 128;

function selectOnce<Row extends object>(
  list: unknown[],
  { quirks }: World,
  input: PageInput,
  build: () => Row[],
): Row[] {
  const { page_num = 1, ...query } = input;
  const key = JSON.stringify([list, query, quirks, quirks.unstablePages && page_num % 2]);
  const rows = (page_num > 1 && (selections.get(key) as Row[] | undefined)) || build();
  selections.delete(key);
  selections.set(key, rows);
  for (const oldest of selections.keys()) if (selections.size > MAX_SELECTIONS) selections.delete(oldest);
  return rows;
}

export function weaknessesPage(world: World, op: SandboxOp, input: PageInput): object {
  const rows = op.hasResults ? selectWeaknesses(world, op, input) : [];
  return { weaknesses: page(rows, input).map((row) => weaknessView(world, op, row)) };
}

export function hostsPage(world: World, op: SandboxOp, input: PageInput): object {
  const row = (ip: string, is_in_scope: boolean): object => ({
    uuid: `${op.id}/${ip}`,
    ip,
    is_in_scope,
    host_name: op.hostNames[ip] ?? null,
    ip_addresses: [ip, ...(op.otherAddresses[ip] ?? [])],
  });
  const all = (): object[] => [
    ...(op.hasResults ? op.reachedHosts : []).map((ip) => row(ip, true)),
    ...op.hostsOutOfScope.map((ip) => row(ip, false)),
  ];
  const rows = selectOnce(["hosts", op.id, op.hasResults], world, input, () =>
    select(all(), columnsOf("uuid", "ip"), input, world.quirks),
  );
  return { hosts: page(rows, input) };
}

const LOG_COLUMNS: PageColumns<SandboxLogEntry> = {
  start_time: ({ at }) => timestamp(at),
  end_time: ({ at, durationMs = 1000 }) => timestamp(at + durationMs),
  endpoint_ip: ({ ip }) => ip,
};

export function actionLogsPage({ quirks }: World, op: SandboxOp, input: PageInput): object {
  const asked = quirks.ignoresLogFilters ? { ...input, filter_by_inputs: [] } : input;
  return {
    action_logs: page(select(op.actionLog, LOG_COLUMNS, asked, {}), input).map((entry) => ({
      ...Object.fromEntries(Object.entries(LOG_COLUMNS).map(([name, cell]) => [name, cell(entry)])),
      module_name: entry.module ?? "invented_probe",
      cmd: "probe --password Invented-secret",
    })),
  };
}

function selectWeaknesses(world: World, { id, findings }: SandboxOp, input: PageInput): WeaknessRow[] {
  const toRow = (finding: SandboxFinding, at: number): WeaknessRow => ({
    ...finding,
    uuid: `${id.slice(0, 24)}${String(at).padStart(12, "0")}`,
    vuln_name: finding.name,
  });
  return selectOnce(["weaknesses", id, findings.length], world, input, () =>
    select(findings.map(toRow), WEAKNESS_COLUMNS, input, world.quirks),
  );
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
