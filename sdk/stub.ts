import type { ResourceType } from "../provider/resources/registry";

const ADVICE = "pulumi-pentest is not in the project's folder, as a direct and unbundled dependency";

/**
 * The input `__provider`: the text of a module whose `handler` gives Pulumi's dynamic host its provider. State holds
 * it twice for each resource, and refresh and destroy run that saved text. So it is short, and has no logic: it loads
 * whichever release is installed.
 *
 * `pulumi.dynamic.Resource` would make this text from a closure. That takes a second of each run, and more than
 * triples its size.
 */
export function stubOf(type: ResourceType): string {
  const load = `return require("pulumi-pentest/provider").load("${type}")`;
  // The host prints an error's stack, which would only hide the advice.
  const fail = `e.stack="";e.message="${ADVICE}: "+e.message;throw e`;
  return `exports.handler=()=>{try{${load}}catch(e){${fail}}}`;
}
