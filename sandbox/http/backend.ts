import { executeSync, type GraphQLSchema } from "graphql";
import { type Prepared, prepare } from "../graphql/documents";
import { openResolvers, resolvers } from "../graphql/resolvers";
import { schemaFor } from "../graphql/schema";
import type { World } from "../graphql/world";
import type { Quirks, RecordedRequest, SandboxOptions } from "../options";
import { Portal } from "../portal/portal";
import { launchScript, reportArchive } from "./downloads";
import { Faults } from "./faults";
import { RateLimiter } from "./rateLimit";
import { errorReply, json, type Reply, text } from "./reply";
import { Tokens } from "./tokens";

export interface Request {
  method: string;
  path: string;
  authorization?: string;
  body: string;
}

const EXPIRY_BODIES = {
  expired: { message: "The incoming token has expired" },
  unauthorized: { message: "Unauthorized" },
  "access-denied": { Message: "Access Denied" },
};

/** The service without its socket: a request in, a reply out. */
export class Backend implements World {
  readonly options: SandboxOptions;
  readonly origin: string;
  readonly now: () => number;
  readonly quirks: Quirks;
  readonly portal: Portal;
  readonly tokens: Tokens;
  readonly faults = new Faults();
  readonly requests: RecordedRequest[] = [];
  readonly #schema: GraphQLSchema;
  readonly #limiter: RateLimiter;

  constructor(options: SandboxOptions, origin: string) {
    this.options = options;
    this.origin = origin;
    this.now = options.now ?? Date.now;
    this.quirks = { ...options.quirks };
    this.portal = new Portal(options, this.quirks);
    this.#limiter = new RateLimiter(this.now);
    this.tokens = new Tokens(this.now);
    this.#schema = schemaFor(options.dialect ?? "full", this.quirks);
    for (const fault of options.faults ?? []) this.faults.add(fault);
  }

  handle({ method, path, authorization, body }: Request): Reply {
    const run = (request: Partial<RecordedRequest> & { operation: string }, serve: () => Reply): Reply => {
      const refusal = path.startsWith("/v1/") ? this.#limiter.refusal(this.quirks.rateLimit) : undefined;
      const recorded = {
        isMutation: false,
        variables: {},
        hasToken: authorization !== undefined,
        ...request,
        ...(refusal && { rateLimited: true }),
      };
      this.requests.push(recorded);
      this.portal.catchUp();
      this.options.onRequest?.(recorded);
      return refusal ?? this.faults.apply(recorded, this.origin + path, serve);
    };
    const { key, query, variables } = parseBody(body);
    const [, area = "", id = "", hops = "0"] = path.split("/");
    if (method === "POST" && path === "/v1/auth") return run({ operation: "auth" }, () => this.#signIn(key));
    if (method === "POST" && path === "/v1/graphql") {
      if (typeof query !== "string")
        return json(400, { errors: [{ message: "[400] The body needs a query" }] });
      const prepared = prepare(this.#schema, query);
      const request = {
        operation: prepared.rootFields[0] ?? "invalid",
        isMutation: prepared.isMutation,
        query,
        variables: Object(variables),
      };
      return run(request, () => this.#execute(prepared, request, authorization));
    }
    if (["GET script", "POST agent", "GET reports"].includes(`${method} ${area}`))
      return run({ operation: area }, () => this.#link(area, id, Number(hops)));
    return text(404, "Not Found");
  }

  #signIn(key: unknown): Reply {
    if (typeof key !== "string") return json(400, { message: "Bad Request" });
    return this.portal.keys.has(key)
      ? json(200, { token: this.tokens.issue(key) })
      : json(401, { message: "Unauthorized" });
  }

  #execute(
    prepared: Prepared,
    request: Pick<RecordedRequest, "operation" | "variables">,
    authorization = "",
  ): Reply {
    const open = openResolvers(this, this.#schema);
    const { keys } = this.portal;
    const key = keys.get(this.tokens.keyOf(authorization.replace(/^Bearer /, ""), keys.keys()) ?? "");
    if (!prepared.rootFields.every((field) => field in open)) {
      if (key === undefined) return this.#expired(request.operation);
      const isAllowed = key.role === "User" || (key.role === "Read-only" && !prepared.isMutation);
      if (!isAllowed) return errorReply("[403] You are not authorized", request.operation);
    }
    if (prepared.document === undefined || prepared.errors.length > 0)
      return json(400, { errors: prepared.errors });
    const rootValue = { ...open, ...(key && resolvers(this, key)) };
    const result = executeSync({
      schema: this.#schema,
      document: prepared.document,
      rootValue,
      variableValues: request.variables,
    });
    return json("data" in result ? 200 : 400, result);
  }

  #expired(operation: string): Reply {
    const { expiry = "expired", expiryStatus } = this.quirks;
    return expiry === "graphql"
      ? errorReply("[401] Unauthorized", operation, expiryStatus)
      : json(expiryStatus ?? 401, EXPIRY_BODIES[expiry]);
  }

  #link(area: string, id: string, hops: number): Reply {
    const op = this.portal.ops.find(
      (candidate) => (area === "reports" ? candidate.id : candidate.scriptToken) === id,
    );
    if (op === undefined) return text(404, "Not Found");
    if (area === "reports" && hops < (this.quirks.reportRedirects ?? 0))
      return { status: 302, headers: { location: `/reports/${id}/${hops + 1}` }, body: "" };
    if (area === "reports") return text(200, reportArchive(op.id), "application/zip");
    if (!op.isLive) return text(410, "The op can no longer be launched.\n");
    if (area === "script") return text(200, launchScript(`${this.origin}/agent/${id}`));
    op.startAgent();
    return text(200, "The sandbox's agent has started. Nothing is scanned.\n");
  }
}

function parseBody(body: string): Record<string, unknown> {
  try {
    return Object(JSON.parse(body));
  } catch {
    return {};
  }
}
