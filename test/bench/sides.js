// The three programs of the benchmark. Each declares the same templates; `TEMPLATES` says how many.
const pulumi = require("@pulumi/pulumi");

function formOf(index) {
  return {
    opParamMaxScope: [`10.${index >> 8}.${index & 255}.0/24`],
    maximumRunTime: 240,
    featureFlags: { password_spray: true, zerologon: false, udp_scan: index !== 0 || !process.env.FLIP },
  };
}

/** What a competent user writes: one cached sign-in, one request a step, the whole form each time. */
function handWrittenProvider() {
  const post = async (path, body, headers) => {
    const init = {
      method: "POST",
      headers: { "content-type": "application/json", ...headers },
      body: JSON.stringify(body),
    };
    return (await fetch(process.env.PENTEST_BASE_URL + path, init)).json();
  };
  const call = async (query, variables) => {
    globalThis.signIn ??= post("/auth", { key: process.env.PENTEST_API_KEY });
    const { data, errors } = await post(
      "/graphql",
      { query, variables },
      { authorization: `Bearer ${(await globalThis.signIn).token}` },
    );
    if (errors) throw new Error(errors[0].message);
    return data;
  };
  const toWire = (inputs) => ({
    op_param_max_scope: inputs.opParamMaxScope.join(","),
    maximum_run_time: inputs.maximumRunTime,
    feature_flags: Object.entries(inputs.featureFlags).map(([name, value]) => ({ name, value })),
  });
  return {
    async create(inputs) {
      const data = await call(
        "mutation ($name: String!, $form: ScheduleOpFormInput!) { save_op_template(op_template_name: $name, schedule_op_form: $form) { op_template { uuid } } }",
        { name: inputs.templateName, form: toWire(inputs) },
      );
      return { id: data.save_op_template.op_template.uuid, outs: inputs };
    },
    async update(uuid, _olds, inputs) {
      await call(
        "mutation ($input: UpdateOpTemplateInput!) { update_op_template(input: $input) { op_template { uuid } } }",
        {
          input: { uuid, schedule_op_form: toWire(inputs) },
        },
      );
      return { outs: inputs };
    },
    async read(id, state) {
      const data = await call(
        "query ($id: String!) { op_template(op_template_uuid: $id) { schedule_op_form { op_param_max_scope maximum_run_time feature_flags { name value } } } }",
        { id },
      );
      const form = data.op_template.schedule_op_form;
      const flags = form.feature_flags.filter(({ name }) => name in state.featureFlags);
      const props = {
        ...state,
        opParamMaxScope: form.op_param_max_scope.split(","),
        maximumRunTime: form.maximum_run_time,
        featureFlags: Object.fromEntries(flags.map(({ name, value }) => [name, value])),
      };
      return { id, props };
    },
  };
}

function dynamic(provider) {
  class Template extends pulumi.dynamic.Resource {}
  return (name, form) => new Template(provider, name, { templateName: name, ...form });
}

/**
 * The least that any provider could do: one round trip for each create, and nothing else. It has each saving that
 * ours has, so it skips Pulumi's debug traces, and gives its provider as a short text, not as a closure.
 */
function floor() {
  const roundTrip = `fetch(process.env.PENTEST_BASE_URL+"/graphql",{method:"POST",body:'{"query":"{hello}"}'})`;
  const __provider = `exports.handler=()=>({create:async outs=>(await(await ${roundTrip}).text(),{id:outs.templateName,outs})})`;
  return (name, form) => {
    const { stackTraceLimit } = Error;
    Error.stackTraceLimit = 0;
    new pulumi.CustomResource("pulumi-nodejs:dynamic:Resource", name, {
      templateName: name,
      ...form,
      __provider,
    });
    Error.stackTraceLimit = stackTraceLimit;
  };
}

const SIDES = {
  ours() {
    const { OpTemplate } = require("pulumi-pentest");
    return (name, form) => new OpTemplate(name, form);
  },
  handWritten: () => dynamic(handWrittenProvider()),
  floor,
};

const declare = SIDES[process.env.SIDE]();
for (let index = 0; index < Number(process.env.TEMPLATES); index++) declare(`site-${index}`, formOf(index));
