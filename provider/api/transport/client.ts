import pLimit from "p-limit";
import type { z } from "zod";
import { PentestError } from "../../common/error";
import { printable } from "../../common/text";
import type { JsonObject } from "../../common/values";
import type { Credentials } from "../connection";
import type { Runtime } from "../runtime";
import { type GraphqlReply, requireResult, resultError } from "./classify";
import { post, statusError } from "./http";
import type { Pace } from "./pace";
import { redact } from "./redact";
import { withRetries } from "./retry";
import { failedWith, ServiceError } from "./serviceError";
import { Session } from "./session";

const MAX_IN_FLIGHT = 16;

export interface GraphqlCall<T> {
  /** The operation's name, for messages. */
  what: string;
  /** Built from fixed text alone: users' text goes in `variables`. */
  query: string;
  variables?: JsonObject;
  /** The shape of `data`. */
  reply: z.ZodType<T>;
  /** The secret values among the variables. */
  secrets?: readonly string[];
  /**
   * It makes something, so it is never sent again unless it certainly had no effect. If it returns a
   * usable result beside errors, the result counts.
   */
  creates?: boolean;
  /** It needs no token, so it does not wait for one. */
  isPublic?: boolean;
}

/** GraphQL calls to one service with one key. */
export class Client {
  readonly #runtime: Runtime;
  readonly #credentials: Credentials;
  readonly #pace: Pace;
  readonly #session: Session;
  readonly #limit = pLimit(MAX_IN_FLIGHT);

  constructor(runtime: Runtime, credentials: Credentials, pace: Pace) {
    this.#pace = pace;
    this.#runtime = runtime;
    this.#credentials = credentials;
    this.#session = new Session(runtime, credentials, pace);
  }

  async signIn(): Promise<void> {
    await this.#session.token();
  }

  request<T>(call: GraphqlCall<T>): Promise<T> {
    const startedAt = this.#runtime.now();
    const send = (): Promise<T> => (call.isPublic ? this.#openly(call) : this.#signedIn(call));
    const attempt = (): Promise<T> => this.#limit(() => this.#pace.send(call.what, startedAt, send));
    return call.creates ? attempt() : withRetries(this.#runtime, () => this.#pace.whileRateLimited(attempt));
  }

  async #openly<T>(call: GraphqlCall<T>): Promise<T> {
    try {
      return await this.#send(call, undefined);
    } catch (error) {
      // A gateway may want a token even so.
      if (failedWith(error, "token", "rejected", "malformed")) return this.#signedIn(call);
      throw error;
    }
  }

  async #signedIn<T>(call: GraphqlCall<T>): Promise<T> {
    const token = await this.#session.token();
    try {
      return await this.#send(call, token);
    } catch (error) {
      if (!failedWith(error, "token")) throw error;
      this.#session.discard(token);
      if (call.creates && !error.failure.hadNoEffect) throw error;
      return this.#send(call, await this.#session.token());
    }
  }

  async #send<T>(call: GraphqlCall<T>, token: string | undefined): Promise<T> {
    const reply = await this.#exchange(call, token);
    requireResult(call.what, reply, this.#runtime.now());
    const { status, data, errors = [] } = reply;
    if (Array.isArray(errors) && errors.length === 0) return validate(call, data);
    const salvaged = call.creates ? call.reply.safeParse(data) : undefined;
    if (salvaged?.success) return salvaged.data;
    const credentials = [this.#credentials.apiKey, ...(token === undefined ? [] : [token])];
    throw resultError(call.what, status, errors, (text) => redact(text, credentials, call.secrets ?? []));
  }

  /** The library's errors quote the request and the reply, passwords included, so none of them leaves this method. */
  async #exchange(
    { what, query, variables }: GraphqlCall<unknown>,
    token: string | undefined,
  ): Promise<GraphqlReply> {
    // Slow to load, and a preview in which nothing has changed makes no call.
    const { ClientError, GraphQLClient }: typeof import("graphql-request") = require("graphql-request");
    let response: Response | undefined;
    const graphql = new GraphQLClient(`${this.#credentials.baseUrl}/graphql`, {
      headers: token === undefined ? {} : { authorization: `Bearer ${token}` },
      errorPolicy: "all",
      excludeOperationName: true,
      fetch: async (url, init) => {
        response = await post(this.#runtime, what, String(url), {
          headers: init?.headers,
          body: String(init?.body),
        });
        return response;
      },
    });
    try {
      return await graphql.rawRequest(query, variables);
    } catch (error) {
      if (error instanceof PentestError) throw error;
      if (error instanceof ClientError) return error.response;
      // The status is one of success, and the body is no GraphQL result: it may be a gateway's page.
      const isJson =
        !(error instanceof SyntaxError) && /json/i.test(response?.headers.get("content-type") ?? "");
      if (response === undefined || isJson) throw unexpected(what, "the whole");
      throw statusError(
        what,
        { status: response.status, headers: response.headers, isJson },
        this.#runtime.now(),
      );
    }
  }
}

function validate<T>(call: GraphqlCall<T>, data: unknown): T {
  const result = call.reply.safeParse(data);
  if (result.success) return result.data;
  throw unexpected(call.what, printable(result.error.issues[0]?.path.join(".") || "the whole"));
}

function unexpected(what: string, where: string): ServiceError {
  return new ServiceError(
    `${what} failed: the reply has an unexpected shape (${where}). Run \`pulumi-pentest doctor\` to check this service.`,
    { category: "malformed" },
  );
}
