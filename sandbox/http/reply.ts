export interface Reply {
  status: number;
  headers: Record<string, string>;
  body: string | Buffer;
  /** What the connection does instead of delivering the reply in full. */
  mishap?: "reset" | "hang" | "endless";
}

export function json(status: number, body: unknown): Reply {
  return { status, headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
}

export function text(status: number, body: string | Buffer, type = "text/plain"): Reply {
  return { status, headers: { "content-type": type }, body };
}

export function errorReply(message: string, operation: string, status = 200): Reply {
  return json(status, { data: { [operation]: null }, errors: [{ message, path: [operation] }] });
}
