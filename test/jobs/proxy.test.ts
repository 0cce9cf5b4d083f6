import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { makeCertificate } from "../support/certificate.js";
import { makeHome, until, type Result } from "../support/home.js";
import { startMailServer } from "../support/mail-server.js";
import { hasSquid, startSquid } from "../support/squid.js";
import { startWebServer } from "../support/web-server.js";
import { FX_SPEC, setSecret } from "./support.js";

const PASSWORD = "a%b@c:#=";
const NEW_PASSWORD = "zażółć gęślą&1";

const datedRates = (request: any, response: any) =>
  response.end(`CURRENCY,RATE\nEUR,4.${request.url.slice(-10, -8)}\n`);

async function setUp(moreProxy = "", rates = datedRates) {
  const certificate = makeCertificate();
  const [plain, secure] = await Promise.all([startWebServer(rates), startWebServer(rates, certificate)]);
  const squid = await startSquid("svc", PASSWORD, { plain: plain.port, tls: secure.port });
  const mail = await startMailServer();
  const job = (name: string, url: string) =>
    `job: ${name}\nsteps:\n  - download: { url: "${url}/fx?day={date:dd.MM.yyyy}", entity: FX }\n`;
  const home = makeHome({
    "gateway.yaml": `web: { port: 0 }\nproxy: { url: "${squid.url}", creds: proxy, ca: "${certificate.file}"${moreProxy} }\nalerts:\n${mail.yaml}`,
    "spec/fx.yaml": FX_SPEC,
    "spec/jobs/http.yaml": job("HTTP", plain.url),
    "spec/jobs/https.yaml": job("HTTPS", secure.url),
  });
  setSecret(home, "proxy", "svc", PASSWORD);
  const refusals = () => squid.log().filter((line) => line.startsWith("407")).length;
  return { home, squid, mail, plain, secure, refusals };
}

describe.skipIf(!hasSquid)("through Squid", () => {
  test("a dated file is downloaded and loaded, over HTTP and HTTPS", async () => {
    const { home, squid, plain, secure } = await setUp();
    expect((await home.call("jobs", "run", "http", "--date", "2009-07-01")).json).toMatchObject([
      { status: "done", rows: 1 },
    ]);
    expect((await home.call("jobs", "run", "https", "--date", "20090702")).status).toBe(0);

    expect(home.query("select rate, _valid_from from ods.fx_history order by 2")).toEqual([
      { rate: 4.01, _valid_from: "2009-07-01" },
      { rate: 4.02, _valid_from: "2009-07-02" },
    ]);
    await until(() => squid.log().length === 2);
    expect(squid.log()).toEqual([expect.stringMatching(/^200 GET http:/), `200 CONNECT localhost:${secure.port}`]);
    expect(secure.requests[0]!.url).toBe("/fx?day=02.07.2009");
    for (const { headers } of [...plain.requests, ...secure.requests])
      expect(headers).not.toHaveProperty("proxy-authorization");
  });

  test.each(["HTTP", "HTTPS"])("a changed password fails once over %s, alerts once, and shows nowhere", async (job) => {
    const { home, squid, mail, refusals } = await setUp();
    await squid.changePassword(NEW_PASSWORD);
    const results: Result[] = [];
    for (const args of [
      ["jobs", "run", job],
      ["jobs", "run", job],
      ["jobs", "tick"],
      ["doctor"],
      ["run"],
      ["creds", "list"],
    ]) {
      results.push(await home.call(...args));
    }
    expect(results.map(({ status }) => status)).toEqual([1, 1, 0, 3, 0, 0]);
    expect(results.at(-1)!.json).toMatchObject([{ name: "proxy", user: "svc", status: "refused" }]);
    expect(refusals()).toBe(1);
    expect(mail.messages).toHaveLength(1);
    expect(mail.messages[0]).toContain("gateway creds set proxy");

    // It is mended under a running gateway, which finishes the job by itself.
    const serving = home.start(["serve"]);
    await until(() => serving.output.stderr.includes("Watching"));
    results.push(setSecret(home, "proxy", "svc", NEW_PASSWORD));
    await until(() => serving.output.stderr.includes('"result":"done"'));
    serving.child.kill();
    results.push(await serving.done, await home.call("jobs", "log"));
    expect(home.query("select currency from ods.fx")).toEqual([{ currency: "EUR" }]);
    expect([refusals(), mail.messages.length]).toEqual([1, 1]);

    const seen = Buffer.concat([
      ...home.list(".").map((name) => readFileSync(home.path(name))),
      Buffer.from([...results.flatMap(({ stdout, stderr }) => [stdout, stderr]), ...mail.messages].join()),
    ]);
    for (const secret of [PASSWORD, NEW_PASSWORD]) {
      const encoded = [secret, `svc:${secret}`].map((text) => Buffer.from(text).toString("base64"));
      for (const form of [secret, encodeURIComponent(secret), ...encoded]) expect(seen.includes(form)).toBe(false);
    }
  });

  test("two jobs at once fail one login between them, and creds test tries once more", async () => {
    const { home, squid, refusals } = await setUp();
    await squid.changePassword("another");
    await Promise.all([home.call("jobs", "run", "HTTP"), home.call("jobs", "run", "HTTPS")]);
    expect(refusals()).toBe(1);
    expect(await home.call("creds", "test", "proxy")).toMatchObject({ status: 3, json: [{ result: "refused" }] });
    expect(refusals()).toBe(2);

    await squid.changePassword(PASSWORD);
    expect(await home.call("creds", "test", "proxy")).toMatchObject({ status: 0, json: [{ result: "accepted" }] });
    expect((await home.call("jobs", "run", "HTTP")).status).toBe(0);
  });

  test("a password that is part of the proxy's own words still counts as refused", async () => {
    const { home } = await setUp();
    setSecret(home, "proxy", "svc", "x");
    expect((await home.call("creds", "test")).json).toMatchObject([{ result: "refused" }]);
  });

  test("a body that the proxy passes on as whole loads only once it has come twice at its greatest size", async () => {
    const [short, whole] = ["EUR,4.25\n", "EUR,4.25\nUSD,3.90\n"];
    const bodies = [whole, short, short, short, whole, whole];
    const { home, plain } = await setUp("", ({ socket }) =>
      socket.end(`HTTP/1.0 200 OK\r\n\r\nCURRENCY,RATE\n${bodies.shift()}`),
    );
    const run = async () => (await home.call("jobs", "run", "http", "--date", "2009-07-01")).json[0];
    expect(await run()).toMatchObject({ status: "failed", error: expect.stringContaining("may be cut short") });
    expect(await run()).toMatchObject({ status: "done", rows: 2 });
    expect(plain.requests.map(({ headers }) => headers["cache-control"])).toEqual(Array(6).fill("no-cache"));
  });

  test("noProxy goes round it", async () => {
    const { home, squid } = await setUp(", noProxy: [localhost]");
    expect((await home.call("jobs", "run", "HTTPS")).status).toBe(0);
    expect(squid.log()).toEqual([]);
  });
});
