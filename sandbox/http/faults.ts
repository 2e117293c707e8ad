import { FAULT_REPLIES, type Fault, type RecordedRequest } from "../options";
import { tooManyRequests } from "./rateLimit";
import { errorReply, json, type Reply, text } from "./reply";

/** The faults that are still to happen. */
export class Faults {
  #pending: (Fault & { skip: number; times: number })[] = [];

  add(fault: Fault): void {
    if (!FAULT_REPLIES.includes(fault.reply)) {
      throw new Error(
        `reply: ${JSON.stringify(fault.reply)} is not a fault. Use one of: ${FAULT_REPLIES.join(", ")}.`,
      );
    }
    this.#pending.push({ ...fault, skip: fault.skip ?? 0, times: fault.times ?? 1 });
  }

  clear(): void {
    this.#pending = [];
  }

  /** Serves a request, or spoils it if a fault is due. */
  apply(request: RecordedRequest, url: string, serve: () => Reply): Reply {
    const fault = this.#pending.find(
      ({ operation, times }) => times > 0 && (operation ?? request.operation) === request.operation,
    );
    if (fault === undefined || fault.skip-- > 0) return serve();
    fault.times--;
    const real = fault.takesEffect || fault.reply === "data-with-errors" ? serve() : json(200, { data: {} });
    return spoil(fault, request, url, real);
  }
}

function spoil(
  { reply, retryAfter }: Fault,
  { operation, variables }: RecordedRequest,
  url: string,
  real: Reply,
): Reply {
  switch (reply) {
    case "reset":
    case "hang":
    case "endless":
      return { ...real, mishap: reply };
    case "huge":
      return text(200, Buffer.alloc(65 * 1024 * 1024, " "), "application/json");
    case "html-200":
    case "html-502":
    case "html-504":
      return text(Number(reply.slice(-3)), "<html><body><h1>Gateway trouble</h1></body></html>", "text/html");
    case "redirect":
      return { status: 307, headers: { location: url }, body: "" };
    case "rate-limit":
      return tooManyRequests(retryAfter);
    case "error-500":
      return errorReply("[500] Internal Server Error", operation);
    case "crash":
      return errorReply("An unexpected error occurred. We are investigating.", operation);
    case "forbidden":
      return errorReply("[403] You are not authorized", operation);
    case "echo":
      return errorReply(`[400] Bad request: ${JSON.stringify(variables)}`, operation);
    case "garbled":
      return json(200, { data: { [operation]: [42] } });
    case "data-with-errors": {
      const body = real.headers["content-type"] === "application/json" ? JSON.parse(String(real.body)) : {};
      return json(200, {
        ...body,
        errors: [{ message: "[500] A field failed", path: [operation, "field"] }],
      });
    }
  }
}
