// Turns declarations into resources. The simulator and programs on the real engine both use it, so one test can
// give the same program to each. It is JavaScript because those programs start faster without TypeScript.
const SIGNATURE_KEY = "4dabf18193072939515e22adb298388d";

/**
 * Each resource waits for the one before it, which makes the order of the steps certain.
 * @param afterEach may throw to end the program
 */
exports.declareAll = async (pulumi, pentest, program, afterEach = () => {}) => {
  const resources = new Map();
  const hooks = new Map();

  function resolve(value, callsFunctions) {
    if (typeof value === "function") return callsFunctions ? value((name) => resources.get(name)) : value;
    if (Array.isArray(value)) return value.map((item) => resolve(item, callsFunctions));
    if (!value || Object.getPrototypeOf(value) !== Object.prototype || pulumi.Output.isInstance(value))
      return value;
    if (SIGNATURE_KEY in value) return pulumi.secret(value.value);
    if ("kind" in value && "args" in value) return resources.get(value.name);
    return Object.fromEntries(
      Object.entries(value).map(([key, member]) => [key, resolve(member, callsFunctions)]),
    );
  }

  function retrying(times) {
    if (!hooks.has(times))
      hooks.set(times, new pulumi.ErrorHook(`retry-${times}`, ({ errors }) => errors.length <= times));
    return { hooks: { onError: [hooks.get(times)] } };
  }

  for (const { kind, name, args, opts } of program) {
    const { retries, ...written } = opts;
    const options = { ...resolve(written, false), ...(retries && retrying(retries)) };
    const resource =
      kind === "Component"
        ? new pulumi.ComponentResource("test:index:Site", name, {}, options)
        : new pentest[kind](name, resolve(args, true), options);
    resources.set(name, resource);
    await resource.urn.promise();
    afterEach();
  }
};
