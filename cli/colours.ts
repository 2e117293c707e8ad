import { styleText } from "node:util";
import type { Paint } from "../report/formats/text";
import type { Io } from "./io";

export function painterFor({ stdout, env }: Io): Paint {
  const isColoured = stdout.isTTY && !env.NO_COLOR && env.TERM !== "dumb";
  return (colour, text) => (isColoured ? styleText(colour, text, { validateStream: false }) : text);
}
