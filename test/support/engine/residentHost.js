// The process behind `Resident`. For each Pulumi command it opens the SDK's own server for an inline program, and a
// fresh copy of the SDK's own dynamic-provider host with a fresh provider, and answers with their ports.
const path = require("node:path");
const { createRequire } = require("node:module");
const { useClock } = require("./fastClock");

const sdk = createRequire(require.resolve("@pulumi/pulumi"));
const grpc = sdk("@grpc/grpc-js");
const { LanguageServer } = sdk("./automation/server");
const { LanguageRuntimeService } = sdk("./proto/language_grpc_pb");

// gRPC shares connections by address. A later engine may get an earlier one's port, and would be taken for dead.
sdk("./runtime/settings").grpcClientOptions["grpc.use_local_subchannel_pool"] = 1;

function loadAfresh(file) {
  delete require.cache[file];
  return require(file);
}

function serveProgram(folder) {
  const server = new grpc.Server();
  server.addService(
    LanguageRuntimeService,
    new LanguageServer(async () => loadAfresh(path.join(folder, "index.js"))()),
  );
  return new Promise((resolve) =>
    server.bindAsync("127.0.0.1:0", grpc.ServerCredentials.createInsecure(), (_, port) => resolve(port)),
  );
}

function serveProvider() {
  // All that a provider remembers hangs from this module.
  delete require.cache[require.resolve("pulumi-pentest/provider")];
  return new Promise((resolve) => {
    // The host starts as it loads, and prints its port.
    console.log = resolve;
    loadAfresh(sdk.resolve("./cmd/dynamic-provider"));
  });
}

process.setMaxListeners(0);
process.on("disconnect", () => process.exit(0));
process.on("message", async ({ folder, env }) => {
  process.chdir(folder);
  Object.assign(process.env, env);
  useClock(env.TEST_CLOCK_FILE);
  process.send({ program: await serveProgram(folder), provider: await serveProvider() });
});
