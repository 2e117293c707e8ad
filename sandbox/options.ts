import type { CronQuirks } from "./portal/cron";

/**
 * - `spec`: only the operations of the specification.
 * - `full`: also those that real deployments have.
 * - `product`: `full`, with an invented product name (`Scout`) where the specification says `Agent`.
 */
export type SandboxDialect = "spec" | "full" | "product";

/** What a dialect calls the op type `Agent`. */
export function agentTypeOf(dialect: SandboxDialect): string {
  return dialect === "product" ? "Scout" : "Agent";
}

export type Role = "User" | "Read-only" | "Runner";

/** What a faulty request gets in place of its reply. */
export const FAULT_REPLIES = [
  "reset", // The connection is dropped.
  "hang", // Nothing comes.
  "endless", // The reply begins and never ends.
  "huge", // Over 64 MiB.
  "html-200",
  "html-502",
  "html-504",
  "redirect", // A 307 back to the same URL.
  "rate-limit", // A 429.
  "error-500", // [500] in `errors`.
  "crash", // "An unexpected error occurred" in `errors`, without a code.
  "forbidden", // [403] in `errors`.
  "echo", // [400] in `errors`, quoting the request.
  "data-with-errors", // The real data, and a [500] beside it.
  "garbled", // JSON of the wrong shape.
] as const;

export interface Fault {
  reply: (typeof FAULT_REPLIES)[number];
  /** The root field, such as `create_op`, or `auth` or `reports`. Any request without it. */
  operation?: string;
  /** The operation is carried out first, and only its reply is lost. */
  takesEffect?: boolean;
  /** Let this many matching requests through first. */
  skip?: number;
  /**
   * How many requests it hits. `Infinity` is for good.
   * @default 1
   */
  times?: number;
  /** The `Retry-After` of a `rate-limit`, in seconds. */
  retryAfter?: number;
}

/** A steady limit on the requests to the API. One that is over it gets an HTTP 429, and has no effect. */
export interface RateLimit {
  perSecond: number;
  /** How many requests pass at once after a quiet time. The default is one second's worth. */
  burst?: number;
  /** The `Retry-After` of each refusal, in seconds. There is none without it. */
  retryAfter?: number;
}

export type SandboxFlagValue = boolean | number | string;

/** A form as the sandbox keeps it: the service's field names, with `feature_flags` as a map by name. */
export interface StoredForm {
  [field: string]: unknown;
  feature_flags?: Record<string, SandboxFlagValue>;
}

/**
 * Whether a paused pentest keeps its Runner is not known.
 * - `pauseHolds`: it does, so the next waits until it has ended.
 * - `pauseFrees`: the next starts. A resume jumps the queue: the service pauses the other, and resumes it later.
 */
export type RunnerQueue = "pauseHolds" | "pauseFrees";

/** Other answers to what is not known of the real service's schedules. */
export interface ScheduleQuirks extends CronQuirks {
  /** A run is laid over the default template, whatever template its `params` name. */
  ignoresTemplateName?: boolean;
  /** Creating or deleting an action enables a disabled schedule. */
  writesEnable?: boolean;
  /** A schedule goes with its last action, where it would stay. */
  dropsEmptySchedules?: boolean;
  /** The reply for a schedule that does not exist. The default is `404`. */
  missingSchedule?: "403" | "404" | "null";
  /** A pause, resume or cancel that has nothing to act on sets `last_triggered_error`. */
  idleActionsFail?: boolean;
  /** A null is dropped from the form in `params`. */
  dropsNullParams?: boolean;
}

/** Other answers to what is not known of the real service. */
export interface Quirks extends ScheduleQuirks {
  /** `null` does not clear a field. */
  ignoresNull?: boolean;
  /** These flags are accepted and never changed. */
  ignoredFlags?: string[];
  /** The service's defaults for these flags, in place of the invented ones. */
  defaultFlags?: StoredForm["feature_flags"];
  /** An unknown flag name is dropped, where it would be refused. */
  ignoresUnknownFlags?: boolean;
  /** A form lists only the flags that were ever set on it. */
  listsOnlySetFlags?: boolean;
  /** Lists and scopes come back reordered and spelt differently. */
  respells?: boolean;
  /** The reply for a template that does not exist. The default is `403`. */
  missingTemplate?: "403" | "404" | "null";
  /** Saving under a name that exists makes a second template, where it would overwrite the first. */
  duplicatesNames?: boolean;
  /** `text_search` matches nothing. */
  searchFindsNothing?: boolean;
  /** A new op is missing from lists for this many milliseconds. */
  listLagMs?: number;
  /** `create_op` answers with the id alone. */
  bareOpReply?: boolean;
  /** Fields and flags, by their wire names, that the service lays over every launch. */
  altersLaunches?: StoredForm;
  /** `graphql_def` refuses every id, or these. */
  refusesDefs?: boolean | string[];
  /** The service lacks these form fields. */
  withoutFields?: string[];
  /** The service lacks these members of other types, such as `Query.hosts_page` or `Weakness.port`. */
  withoutMembers?: string[];
  /** The service has these further form fields, as strings. */
  extraFields?: string[];
  /** A steady rate limit, on the sandbox's clock. */
  rateLimit?: RateLimit;
  /** `op_templates` refuses these op types, by this dialect's names. */
  unlistedTypes?: string[];
  /** `cancel_op` is refused while an op is `scheduled` or `preparing`. */
  refusesEarlyCancel?: boolean;
  /** `cancel_op` is refused while an op is `user_paused`. */
  refusesPausedCancel?: boolean;
  /** A Runner runs one pentest at a time, and the rest wait in `installation_needed`. Without it, all start at once. */
  runnerQueue?: RunnerQueue;
  /** `start_paused` has no effect. */
  ignoresStartPaused?: boolean;
  /** The state in which a cancelled op ends. The default is `ended`. */
  cancelledState?: "ended" | "canceled";
  /** Rows that the sort does not tell apart come in another order for each page. */
  unstablePages?: boolean;
  /** `action_logs_page` ignores its filters. */
  ignoresLogFilters?: boolean;
  /** The link to a report leads through this many redirects. */
  reportRedirects?: number;
  /** The reply to an expired token. The default is `expired`. */
  expiry?: "expired" | "unauthorized" | "access-denied" | "graphql";
  /** Its HTTP status. The default is 401, and 200 for `graphql`. */
  expiryStatus?: number;
}

/** A weakness that a finished op reports. */
export interface SandboxFinding {
  vulnId: string;
  name: string;
  severity: string | null;
  score: number;
  /** `null` for a web finding, which has no host. */
  ip: string | null;
  /** The name of the affected asset, such as a site's URL. */
  asset?: string;
  /** `affected_host` is null, although there is an `ip`. */
  withoutHost?: boolean;
  /** In place of its host's invented name. */
  hostNames?: string[];
  port?: number;
  hasProof?: boolean;
  /** It is in CISA's list of known exploited vulnerabilities. */
  isKnownExploited?: boolean;
  /** The text of its one mitigation. */
  fix?: string;
  /** In place of an invented `portal_url`. */
  link?: string;
}

export interface RecordedRequest {
  /** The first root field, or `auth`, `script`, `agent` or `reports`. */
  operation: string;
  isMutation: boolean;
  query?: string;
  variables: Record<string, unknown>;
  /** Whether it had an `Authorization` header. */
  hasToken: boolean;
  /** It was refused by the `rateLimit` quirk. */
  rateLimited?: boolean;
}

export interface SandboxOptions {
  /** @default "full" */
  dialect?: SandboxDialect;
  /** On 127.0.0.1. A free one without it. */
  port?: number;
  /** Added to every request. */
  latencyMs?: number;
  faults?: Fault[];
  quirks?: Quirks;
  /**
   * How long a new op is `preparing`.
   * @default 0
   */
  preparingMs?: number;
  /**
   * How long an op runs once its agent has started. `Infinity` is until it is cancelled.
   * @default 3000
   */
  runMs?: number;
  /**
   * How long results take after a run.
   * @default 1000
   */
  processingMs?: number;
  /**
   * How long an op stays live after `cancel_op`.
   * @default 0
   */
  cancelMs?: number;
  /** In place of the four invented ones. */
  findings?: SandboxFinding[];
  /**
   * How many hosts every finished op has reached.
   * @default 12
   */
  hostsCount?: number;
  /** The clock, in milliseconds, for tests that move time. */
  now?: () => number;
  /** Called before each request is served. */
  onRequest?: (request: RecordedRequest) => void;
}
