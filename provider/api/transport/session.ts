import * as z from "zod";
import { tryJson } from "../../common/values";
import type { Credentials } from "../connection";
import type { Runtime } from "../runtime";
import { post, statusError } from "./http";
import type { Pace } from "./pace";
import { withRetries } from "./retry";
import { ServiceError } from "./serviceError";

/** A token lives for an hour. */
const RENEW_AFTER_MS = 55 * 60_000;

const tokenReply = z.object({ token: z.string().regex(/^[!-~]+$/) });

/** The sign-in of one key, shared by all calls. */
export class Session {
  readonly #runtime: Runtime;
  readonly #credentials: Credentials;
  readonly #pace: Pace;
  #pending?: Promise<string>;
  #current?: { token: string; renewAt: number };

  constructor(runtime: Runtime, credentials: Credentials, pace: Pace) {
    this.#pace = pace;
    this.#runtime = runtime;
    this.#credentials = credentials;
  }

  token(): Promise<string> {
    if (this.#current && this.#runtime.now() >= this.#current.renewAt) this.discard(this.#current.token);
    this.#pending ??= this.#signIn();
    return this.#pending;
  }

  /** Forgets a token. All the calls that it failed report it, and only the first causes a sign-in. */
  discard(token: string): void {
    if (this.#current?.token === token) this.#current = this.#pending = undefined;
  }

  async #signIn(): Promise<string> {
    try {
      const startedAt = this.#runtime.now();
      const attempt = (): Promise<string> =>
        this.#pace.send("Sign-in", startedAt, () => this.#requestToken());
      const token = await withRetries(this.#runtime, () => this.#pace.whileRateLimited(attempt));
      this.#current = { token, renewAt: startedAt + RENEW_AFTER_MS };
      return token;
    } catch (error) {
      if (!(error instanceof ServiceError)) throw error;
      // A refused key stays refused: asking again for every resource could lock the account.
      if (error.failure.category !== "key") this.#pending = undefined;
      throw new ServiceError(error.message, { ...error.failure, hadNoEffect: true });
    }
  }

  async #requestToken(): Promise<string> {
    const { baseUrl, apiKey } = this.#credentials;
    const reply = await post(this.#runtime, "Sign-in", `${baseUrl}/auth`, {
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ key: apiKey }),
    });
    const json = tryJson(await reply.text());
    if (reply.status === 401) {
      throw new ServiceError(
        `Sign-in failed: ${baseUrl} refused the API key. It is wrong, revoked, or belongs to another region. ` +
          "Check the key, and that the base URL is your account's region.",
        { category: "key" },
      );
    }
    const parsed = tokenReply.safeParse(json);
    if (reply.status === 200 && parsed.success) return parsed.data.token;
    throw statusError(
      "Sign-in",
      { status: reply.status, headers: reply.headers, isJson: json !== undefined },
      this.#runtime.now(),
    );
  }
}
