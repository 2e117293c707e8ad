// A unit test of the program, with Pulumi's mocks. It needs no service and no stack: npm test
import assert from "node:assert/strict";
import { test } from "node:test";
import * as pulumi from "@pulumi/pulumi";
import { scope } from "pulumi-pentest";
import { doNotScan, sites } from "./sites";

test("each site has a template with a time limit, which reaches nothing on the do-not-scan list", async () => {
  const templates: pulumi.Inputs[] = [];
  await pulumi.runtime.setMocks({
    newResource({ type, name, inputs }) {
      if (type.endsWith(":OpTemplate")) templates.push(inputs);
      return { id: `${name}-id`, state: inputs };
    },
    call: ({ inputs }) => inputs,
  });

  require("./index");
  await pulumi.runtime.disconnect(); // Waits until every resource is registered.

  assert.equal(templates.length, sites.length);
  for (const { opParamMaxScope, opParamBlacklist, maximumRunTime } of templates) {
    assert.deepEqual(scope.intersect(scope.subtract(opParamMaxScope, opParamBlacklist), doNotScan), []);
    assert.ok(maximumRunTime > 0);
  }
});
