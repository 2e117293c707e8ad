import type { SandboxOptions } from "../../../sandbox";
import { javascript, Stack } from "../engine/stack";

/** The real engine wrote each fixture with the first release that had such state. Never write one again. */
export async function restore(fixture: string, options: SandboxOptions = {}) {
  const stack = await Stack.open(options, (project) => {
    javascript(project);
    project.copy(`test/fixtures/${fixture}`, ".");
  });
  const service = JSON.parse(stack.read("service.json"));
  const { portal, baseUrl } = stack.sandbox;
  portal.templates = service.templates;
  for (const { id, form } of service.ops) Object.assign(portal.addOp(form), { id });
  for (const { name, enabled, actions } of service.schedules ?? [])
    Object.assign(portal.addSchedule(name), { enabled, actions: new Map(actions) });
  stack.write("state.json", stack.read("state.json").replaceAll(service.baseUrl, baseUrl));
  await stack.pulumi("stack", "import", "--file", "state.json");
  return stack;
}
