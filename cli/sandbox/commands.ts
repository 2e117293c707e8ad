import { declareCommand } from "../command";
import { choice, positiveNumber, repeatable, toggle, wholeNumber, withDefault } from "../options";

export const commands = [
  declareCommand({
    usage: "sandbox",
    description: "Serve a stand-in for the service on loopback",
    example: "pulumi-pentest sandbox --dialect spec --fault create_op:reset:after",
    options: {
      dialect: withDefault(
        choice("<dialect>", "which operations it offers", ["spec", "full", "product"]),
        "full",
      ),
      port: wholeNumber("<port>", "on 127.0.0.1 (default: a free one)", 65_535),
      programme: toggle("start with a quarter's invented history, to try status and coverage"),
      runSchedules: toggle(
        "run each new schedule once, a few seconds after it is written, whatever the hour",
      ),
      pentests: wholeNumber("<count>", "start with this many running, to practise stopping them", 65_536),
      rateLimit: positiveNumber("<per-second>", "answer requests beyond this rate with a 429"),
      latency: wholeNumber("<ms>", "added to every request", 3_600_000),
      fault: repeatable(
        "<operation:reply[:after]>",
        "make one reply fail; with :after, the operation is still carried out",
      ),
    },
    load: (): typeof import("./sandbox") => require("./sandbox"),
  }),
];
