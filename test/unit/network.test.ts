// The client on real sockets, all on loopback.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { type AddressInfo, connect } from "node:net";
import { countPentests } from "../../provider/api/operations/pentests";
import { processRuntime } from "../../provider/api/runtime";
import { Services } from "../../provider/api/service";
import { type Sandbox, startSandbox } from "../../sandbox";

describe("over a socket", () => {
  let sandbox: Sandbox;
  const open = (env = {}, baseUrl = sandbox.baseUrl) =>
    new Services({ ...processRuntime(assert.fail, { ...sandbox.env, ...env }), sleep: async () => {} }).open({
      baseUrl,
    });
  afterEach(() => sandbox.close());

  for (const reply of ["hang", "endless"] as const) {
    it(`times out on a reply that is ${reply === "hang" ? "never begun" : "never ended"}`, async () => {
      sandbox = await startSandbox({
        faults: [{ operation: "pentests_count", reply, times: Number.POSITIVE_INFINITY }],
      });
      const service = await open();
      Object.assign(service.runtime.env, { PENTEST_REQUEST_TIMEOUT_SECONDS: "0.05" });
      await assert.rejects(
        countPentests(service, {}),
        /no whole reply came within 0\.05 s.*Gave up after 6 attempts/,
      );
    });
  }

  it("leaves Node's own fetch, which ends at 300 s, for a longer time-out", async () => {
    sandbox = await startSandbox();
    const builtIn = globalThis.fetch;
    globalThis.fetch = () => assert.fail();
    try {
      assert.equal(await countPentests(await open({ PENTEST_REQUEST_TIMEOUT_SECONDS: "900" }), {}), 0);
    } finally {
      globalThis.fetch = builtIn;
    }
  });

  it("names the setting for a certificate that is not trusted, and does not retry", async () => {
    sandbox = await startSandbox();
    const service = await open();
    for (const code of [
      "DEPTH_ZERO_SELF_SIGNED_CERT",
      "SELF_SIGNED_CERT_IN_CHAIN",
      "UNABLE_TO_VERIFY_LEAF_SIGNATURE",
    ]) {
      service.runtime.fetch = () => Promise.reject(new TypeError("fetch failed", { cause: { code } }));
      await assert.rejects(countPentests(service, {}), /is not trusted.*NODE_EXTRA_CA_CERTS.*that CA\.$/);
    }
  });

  it("caps the requests in flight", async () => {
    sandbox = await startSandbox({ latencyMs: 5 });
    const service = await open();
    const { fetch } = service.runtime;
    let [inFlight, most] = [0, 0];
    service.runtime.fetch = (url, init) => {
      most = Math.max(most, ++inFlight);
      return fetch(url, init).finally(() => inFlight--);
    };
    await Promise.all(Array.from({ length: 100 }, () => countPentests(service, {})));
    assert.equal(most, 16);
  });

  describe("with a proxy", () => {
    let proxy: ReturnType<typeof createServer>;
    let url: string;
    let carried: string;
    const sockets = [];
    beforeEach(async () => {
      sandbox = await startSandbox();
      carried = "";
      // It leads to the sandbox, whatever it is asked for.
      proxy = createServer().on("connect", (request, client) => {
        carried += `CONNECT ${request.url}\n`;
        const server = connect(Number(new URL(sandbox.baseUrl).port), "127.0.0.1", () =>
          client.write("HTTP/1.1 200 OK\r\n\r\n"),
        );
        client
          .on("data", (chunk) => (carried += chunk))
          .pipe(server)
          .pipe(client);
        for (const socket of [client, server]) sockets.push(socket.on("error", () => {}));
      });
      await once(proxy.listen(0, "127.0.0.1"), "listening");
      url = `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`;
    });
    afterEach(() => {
      for (const socket of sockets.splice(0)) socket.destroy();
      proxy.close();
    });

    for (const name of ["HTTP_PROXY", "http_proxy"]) {
      it(`signs in and queries through ${name}`, async () => {
        assert.equal(await countPentests(await open({ [name]: url }), {}), 0);
        assert.match(carried, /POST \/v1\/auth/);
        assert.match(carried, /pentests_count/);
      });
    }

    it("tunnels https through HTTPS_PROXY", async () => {
      // The sandbox speaks no TLS, so the tunnel is all there is to see.
      await assert.rejects(
        open({ HTTPS_PROXY: url }, sandbox.baseUrl.replace("http:", "https:")),
        /Sign-in failed: the connection failed/,
      );
      assert.ok(carried.startsWith(`CONNECT ${new URL(sandbox.baseUrl).host}\n`));
      assert.ok(!carried.includes(sandbox.apiKey));
    });

    for (const [status, advice] of Object.entries({
      407: /wants a user name and password \(HTTP 407\)\. Write them in HTTPS_PROXY/,
      403: /the proxy in HTTPS_PROXY refused to connect to .* \(HTTP 403\).*NO_PROXY/,
    })) {
      it(`names the cause and the setting when it answers ${status}, and not its password`, async () => {
        proxy
          .removeAllListeners("connect")
          .on("connect", (_, client) => client.end(`HTTP/1.1 ${status} No\r\n\r\n`));
        const env = { HTTPS_PROXY: url.replace("//", "//me:MARKED@") };
        await assert.rejects(open(env, sandbox.baseUrl.replace("http:", "https:")), ({ message }) => {
          assert.match(message, advice);
          return !/MARKED|Gave up/.test(message);
        });
      });
    }

    it("names the setting when it is down", async () => {
      proxy.removeAllListeners("connect").on("connect", (_, client) => client.resetAndDestroy());
      await assert.rejects(open({ http_proxy: url }), /Check that the proxy in http_proxy is up/);
    });

    it("honours NO_PROXY", async () => {
      assert.equal(await countPentests(await open({ HTTP_PROXY: url, NO_PROXY: "127.0.0.1" }), {}), 0);
      assert.equal(carried, "");
    });
  });
});
