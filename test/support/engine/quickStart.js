// Preloaded into the Node processes that the engine starts for tests. Compiling the Pulumi SDK and
// TypeScript is a third of every command, and Node 20 has no compile cache of its own to spare them that.
const { createHash } = require("node:crypto");
const fs = require("node:fs");
const Module = require("node:module");
const path = require("node:path");
const v8 = require("node:v8");
const vm = require("node:vm");

const folder = path.join(__dirname, "../../../.cache", `compiled-${process.version}`);
const compile = Module.prototype._compile;

function compileCached(source, filename, format) {
  // ES modules, and Pulumi's runner with its `import()`, need the real loader.
  if (!filename.includes("/node_modules/") || /\/(cmd|esm)\//.test(filename) || format === "module")
    return compile.call(this, source, filename, format);
  // The tag covers V8's flags, which Pulumi changes as it loads.
  const file = path.join(
    folder,
    `${createHash("sha1").update(source).digest("hex")}-${v8.cachedDataVersionTag()}`,
  );
  const cachedData = fs.existsSync(file) ? fs.readFileSync(file) : undefined;
  const script = new vm.Script(Module.wrap(source.replace(/^#!/, "//")), { filename, cachedData });
  const load = Object.assign((id) => this.require(id), Module.createRequire(filename));
  script.runInThisContext().call(this.exports, this.exports, load, this, filename, path.dirname(filename));
  if (cachedData && !script.cachedDataRejected) return;
  fs.mkdirSync(folder, { recursive: true });
  fs.writeFileSync(`${file}.${process.pid}`, script.createCachedData());
  fs.renameSync(`${file}.${process.pid}`, file);
}

// The SDK always loads npm's whole installer, for a function that no test calls. Load it on first use.
const loadModule = Module._load;
Module._load = (id, ...rest) =>
  id === "@npmcli/arborist"
    ? new Proxy({}, { get: (_, key) => key === "__esModule" || loadModule(id, ...rest)[key] })
    : loadModule(id, ...rest);

if (Module.enableCompileCache) Module.enableCompileCache(folder);
else Module.prototype._compile = compileCached;
