// Stands in for pulumi-language-nodejs where the CLI comes without it. It only starts the program, with
// the SDK's own runner: the engine, the SDK and the dynamic-provider host are all the real ones.
const { spawn } = require("node:child_process");
const { createRequire } = require("node:module");

const sdk = createRequire(require.resolve("@pulumi/pulumi"));
const grpc = sdk("@grpc/grpc-js");
const messages = sdk("./proto/language_pb");

const BAIL = 32; // The runner has already reported the error.

function run({ request }, respond) {
  const info = request.getInfo();
  const pwd = request.getPwd();
  const options = info.getOptions()?.toJavaScript() ?? {};
  const flags = {
    monitor: request.getMonitorAddress(),
    engine: process.argv.at(-1),
    organization: request.getOrganization(),
    project: request.getProject(),
    "root-directory": info.getRootDirectory(),
    stack: request.getStack(),
    pwd,
    parallel: request.getParallel(),
  };
  const args = [
    require.resolve("@pulumi/pulumi/cmd/run", { paths: [pwd] }),
    ...Object.entries(flags).map(([name, value]) => `--${name}=${value}`),
    ...(request.getDryrun() ? ["--dry-run"] : []),
    info.getEntryPoint(),
  ];
  const env = {
    ...process.env,
    PULUMI_CONFIG: JSON.stringify(Object.fromEntries(request.getConfigMap().toArray())),
    PULUMI_CONFIG_SECRET_KEYS: JSON.stringify(request.getConfigsecretkeysList()),
    PULUMI_NODEJS_TYPESCRIPT: String(options.typescript !== false),
  };
  spawn(process.execPath, args, { env, stdio: ["ignore", "inherit", "inherit"] }).on("exit", (code) => {
    const response = new messages.RunResponse();
    if (code === BAIL) response.setBail(true);
    else if (code !== 0) response.setError(`The program exited with ${code}.`);
    respond(null, response);
  });
}

const server = new grpc.Server();
server.addService(sdk("./proto/language_grpc_pb").LanguageRuntimeService, {
  run,
  getRequiredPlugins: (_, respond) => respond(null, new messages.GetRequiredPluginsResponse()),
  getPluginInfo: (_, respond) => respond(null, new (sdk("./proto/plugin_pb").PluginInfo)()),
});
server.bindAsync("127.0.0.1:0", grpc.ServerCredentials.createInsecure(), (error, port) => {
  if (error) throw error;
  console.log(String(port));
});
