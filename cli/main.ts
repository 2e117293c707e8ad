#!/usr/bin/env node
import { setFlagsFromString } from "node:v8";
import { run } from "./program";
import { processIo } from "./terminal";

// A long read makes much garbage. By default V8 lets its heap grow to four times what is in use before it collects.
setFlagsFromString("--heap-growing-percent=30");

run(process.argv.slice(2), processIo()).then((code) => {
  process.exitCode = code;
});
