import { createHash, createHmac, randomBytes } from "node:crypto";

const LIFETIME_SECONDS = 3600;

const encode = (value: object): string => Buffer.from(JSON.stringify(value)).toString("base64url");
const fingerprint = (key: string): string => createHash("sha256").update(key).digest("hex").slice(0, 16);

/** Issues and checks HS256 JWTs. */
export class Tokens {
  /** Every token so far, for tests that look for leaks. */
  readonly issued: string[] = [];
  readonly #now: () => number;
  #secret = randomBytes(32);

  constructor(now: () => number) {
    this.#now = now;
  }

  issue(key: string): string {
    const claims = {
      sub: fingerprint(key),
      jti: this.issued.length,
      exp: Math.floor(this.#now() / 1000) + LIFETIME_SECONDS,
    };
    const content = `${encode({ alg: "HS256", typ: "JWT" })}.${encode(claims)}`;
    const token = `${content}.${this.#sign(content)}`;
    this.issued.push(token);
    return token;
  }

  /** The key, of those that still exist, for which a good token was issued. */
  keyOf(token: string, keys: Iterable<string>): string | undefined {
    const [header, claims = "", signature] = token.split(".");
    if (signature !== this.#sign(`${header}.${claims}`)) return undefined;
    const { sub, exp } = JSON.parse(Buffer.from(claims, "base64url").toString());
    return exp * 1000 > this.#now() ? [...keys].find((key) => fingerprint(key) === sub) : undefined;
  }

  expireAll(): void {
    this.#secret = randomBytes(32);
  }

  #sign(content: string): string {
    return createHmac("sha256", this.#secret).update(content).digest("base64url");
  }
}
