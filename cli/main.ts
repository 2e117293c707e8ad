#!/usr/bin/env node
import { run } from "./program";
import { processIo } from "./terminal";

run(process.argv.slice(2), processIo()).then((code) => {
  process.exitCode = code;
});
