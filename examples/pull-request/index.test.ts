// A unit test of the program, with Pulumi's mocks. It needs no service: node --require ts-node/register index.test.ts
import assert from "node:assert/strict";
import { test } from "node:test";
import * as pulumi from "@pulumi/pulumi";

test("no template turns zerologon on, and each has a time limit", async () => {
  const templates: pulumi.Inputs[] = [];
  const mocks: pulumi.runtime.Mocks = {
    newResource({ type, name, inputs }) {
      if (type.endsWith(":OpTemplate")) templates.push(inputs);
      return { id: `${name}-id`, state: { ...inputs, opId: `${name}-id` } };
    },
    call: ({ inputs }) => inputs,
  };
  await pulumi.runtime.setMocks(mocks, "project", "stack");

  const { opId }: typeof import("./index") = require("./index");
  await new Promise((resolve) => opId.apply(resolve));

  assert.equal(templates.length, 1);
  for (const { featureFlags, maximumRunTime } of templates) {
    assert.equal(featureFlags.zerologon, false);
    assert.ok(maximumRunTime > 0);
  }
});
