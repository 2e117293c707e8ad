// The client on real sockets, all on loopback.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import { type AddressInfo, connect } from "node:net";
import { inspect } from "node:util";
import { gzipSync } from "node:zlib";
import { z } from "zod";
import { countPentests } from "../../provider/api/operations/pentests";
import { processRuntime } from "../../provider/api/runtime";
import { Services } from "../../provider/api/service";
import { Client } from "../../provider/api/transport/client";
import { Pace } from "../../provider/api/transport/pace";
import { proxyFor } from "../../provider/api/transport/proxy";
import { isUnclear } from "../../provider/api/transport/serviceError";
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

  describe("to a server that is not the sandbox", () => {
    let server: ReturnType<typeof createServer>;
    let received: number;
    /** Sends one mutation that creates, and gives its result or its error. */
    const create = async (answer: (response: ServerResponse) => void) => {
      sandbox = await startSandbox();
      received = 0;
      server = createServer((request, response) => {
        if (request.url.endsWith("/auth")) return response.end('{"token":"t"}');
        received++;
        return answer(response.setHeader("content-type", "application/json"));
      });
      await once(server.listen(0, "127.0.0.1"), "listening");
      const baseUrl = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
      const runtime = processRuntime(assert.fail, {});
      const client = new Client(runtime, { baseUrl, apiKey: "key" }, new Pace(runtime));
      const call = {
        what: "make",
        query: "mutation { make }",
        variables: { password: "MARKED" },
        creates: true,
      };
      return client.request({ ...call, reply: z.object({ make: z.number() }) }).catch((error) => error);
    };
    afterEach(() => server.close().closeAllConnections());
    const zipped = (bytes: string | Buffer) => (response) =>
      response.setHeader("content-encoding", "gzip").end(gzipSync(bytes, { level: 1 }));

    it("reads a compressed reply", async () =>
      assert.deepEqual(await create(zipped('{"data":{"make":1}}')), { make: 1 }));

    for (const [what, answer, cause] of [
      [
        "a redirect",
        (response) => response.writeHead(307, { location: "/v1/graphql" }).end(),
        /never followed/,
      ],
      ["a dropped connection", (response) => response.destroy(), /connection failed \(ECONNRESET\)/],
      [
        "half a reply",
        (response) => response.write('{"data":', () => response.destroy()),
        /connection failed/,
      ],
      ["no content", (response) => response.writeHead(204).end(), /HTTP 204, not JSON/],
      ["text that quotes the request", (response) => response.end("MARKED"), /HTTP 200, not JSON/],
      ["JSON that is no result", (response) => response.end('"MARKED"'), /unexpected shape/],
      [
        "a false encoding",
        (response) => response.setHeader("content-encoding", "gzip").end("{}{}"),
        /Z_DATA_ERROR/,
      ],
      [
        "a reply that unpacks past the limit",
        (response) => zipped(Buffer.alloc(2 ** 26 + 1))(response),
        /limit of 64 MiB/,
      ],
    ] as [string, (response: ServerResponse) => void, RegExp][]) {
      it(`takes ${what} for an unclear reply, sends nothing again, and quotes nothing`, async () => {
        const error = await create(answer);
        assert.match(error.message, cause);
        assert.deepEqual([isUnclear(error), received, inspect(error).includes("MARKED")], [true, 1, false]);
      });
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
      service.runtime.fetch = () => Promise.reject(Object.assign(new Error(), { code }));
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
        carried += `CONNECT ${request.url}\n${atob(request.headers["proxy-authorization"]?.slice(6) ?? "")}\n`;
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

    it("sends a password with a bare % as it is written, and decodes its escapes", async () => {
      assert.equal(
        await countPentests(await open({ HTTP_PROXY: url.replace("//", "//me:50%off%40%@") }), {}),
        0,
      );
      assert.match(carried, /^me:50%off@%$/m);
    });

    for (const password of ["MARKED%ab", "12#MARKED", "MARKED/x"]) {
      it(`says how to write the password ${password}, and not that the proxy is down`, () =>
        assert.rejects(open({ HTTP_PROXY: url.replace("//", `//localhost:${password}@`) }), ({ message }) => {
          assert.match(message, /^HTTP_PROXY: is not a URL.* write % as %25/);
          return !message.includes("MARKED") && carried === "";
        }));
    }

    it("times out when it never answers", async () => {
      proxy.removeAllListeners("connect").on("connect", (_, client) => sockets.push(client));
      await assert.rejects(
        open({ HTTP_PROXY: url, PENTEST_REQUEST_TIMEOUT_SECONDS: "0.02" }),
        /no whole reply came/,
      );
    });

    it("reads NO_PROXY as hosts with their subdomains, and ports", () => {
      const isExempt = (NO_PROXY: string) =>
        !proxyFor(new URL("https://api.corp.example"), { HTTP_PROXY: url, NO_PROXY });
      const exempting = ["*", "a, CORP.example", ".corp.example", "*.corp.example", "api.corp.example:443"];
      assert.deepEqual(
        [...exempting, "", "orp.example", "corp.example:80", "api.corp"].filter(isExempt),
        exempting,
      );
    });

    it("honours NO_PROXY", async () => {
      assert.equal(await countPentests(await open({ HTTP_PROXY: url, NO_PROXY: "127.0.0.1" }), {}), 0);
      assert.equal(carried, "");
    });
  });
});
