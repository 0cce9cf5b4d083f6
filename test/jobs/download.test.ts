import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { openHome } from "../../src/home/home.js";
import { runJob } from "../../src/operations/jobs/run-jobs.js";
import { parquetOf, text } from "../format/parquet/support.js";
import { makeCertificate } from "../support/certificate.js";
import { makeHome, stamped } from "../support/home.js";
import { startWebServer } from "../support/web-server.js";
import { FX_SPEC, setSecret } from "./support.js";

const RATES = "CURRENCY,RATE\nEUR,4.25\nUSD,3.90\n";

type Answer = Parameters<typeof startWebServer>[0];

async function setUp(answer: Answer, settings = "entity: FX", tls?: { key: string; cert: string }) {
  const server = await startWebServer(answer, tls);
  const home = makeHome({
    "spec/fx.yaml": FX_SPEC,
    "spec/jobs/fx.yaml": `job: FX\nschedule: { retryEvery: 0s }\nsteps:\n  - download: { url: "${server.url}/fx.csv?key=k3y", ${settings} }\n`,
  });
  const run = async () => (await home.call("jobs", "run", "FX", "--date", "2009-07-01")).json[0];
  return { home, server, run };
}

const unsized =
  (body: string): Answer =>
  (request) =>
    request.socket.end(`HTTP/1.0 200 OK\r\n\r\n${body}`);
const cut =
  (headers: object, body: string | Buffer): Answer =>
  (request, response) =>
    response.writeHead(200, { ...headers }).write(body, () => request.socket.destroy());

test.for<[string, Answer, RegExp]>([
  ["a body short of its length", cut({ "content-length": 500 }, RATES), /closed before the end/],
  ["a body cut between chunks", cut({}, RATES), /closed before the end/],
  ["a cut body whose connection was to close anyway", cut({ connection: "close" }, RATES), /closed before the end/],
  [
    "a cut gzip encoding",
    (_, out) => out.setHeader("content-encoding", "gzip").end(gzipSync(RATES).subarray(0, -6)),
    /before the end/,
  ],
  ["a cut gzip file", (_, out) => out.end(gzipSync(RATES).subarray(0, -6)), /cannot be given a manifest/],
  ["a body with no stated end", unsized(RATES), /unsized: allow/],
  ["an error page sent as 200", (_, out) => out.end("\ufeff\n<!DOCTYPE html><title>Sign in</title>"), /web page/],
  ["a 404 that looks like data", (_, out) => out.writeHead(404).end(RATES), /404 Not Found/],
  ["a part of the file", (_, out) => out.writeHead(206).end(RATES), /206/],
  ["an empty answer", (_, out) => out.end(), /empty/],
  ["a redirect loop", (_, out) => out.writeHead(302, { location: "/fx.csv" }).end(), /redirects more/],
  ["a server that stays silent", () => {}, /fell silent/],
])("%s never loads", async ([, answer, why]) => {
  const { home } = await setUp(answer, "entity: FX, timeout: 1s");
  const { status, error } = (await runJob(openHome(home.dir), "FX", { date: "2009-07-01" }, "test")).tried!.run;
  expect(status).toBe("failed");
  expect(error).toMatch(why);
  expect(error).not.toContain("k3y");
  expect([...home.list("archive"), ...home.list("data/held"), ...home.list("data/work")]).toEqual([]);
});

test.for<[string, Answer, string]>([
  ["gzip encoding", (_, out) => out.setHeader("content-encoding", "gzip").end(gzipSync(RATES)), "entity: FX"],
  ["data that the server calls HTML", (_, out) => out.setHeader("content-type", "text/html").end(RATES), "entity: FX"],
  ["its own manifest and no stated end", unsized(stamped("FX", "20090701", RATES.trim().split("\n"))), "timeout: 5s"],
  ["no stated end, where that is allowed", unsized(RATES), "entity: FX, unsized: allow"],
])("a file with %s loads", async ([, answer, settings]) => {
  expect(await (await setUp(answer, settings)).run()).toMatchObject({ status: "done", rows: 2 });
});

test("XML is downloaded and counted by its spec, and an error in XML is not", async () => {
  const [, ...rows] = RATES.trim().split("\n");
  const rates = rows.map((row) => row.replace(/(.*)[|,](.*)/, '<Cube currency="$1" rate="$2"/>')).join("");
  const bodies = ["<Error><Code>Denied</Code></Error>", `<Cube>${rates}</Cube>`];
  const { home, run } = await setUp((_, out) => out.end(`<?xml version="1.0"?>\n${bodies.shift()}`), "entity: FX");
  const columns = "{ CURRENCY: text, RATE: { type: decimal, scale: 4 } }";
  home.write(
    "spec/fx.yaml",
    `entity: FX\nmode: append\nformat: xml\nrecords: { path: Cube/Cube }\ncolumns: ${columns}`,
  );
  expect(await run()).toMatchObject({ status: "failed", error: expect.stringContaining("no records at Cube/Cube") });
  expect(await run()).toMatchObject({ status: "done", rows: 2 });
  expect(home.query("select * from ods.fx")).toHaveLength(2);
});

test("a busy server is asked again, no sooner than it says", async () => {
  const times: number[] = [];
  const { run } = await setUp((_, out) =>
    times.push(Date.now()) === 1 ? out.writeHead(503, { "retry-after": 1 }).end() : out.end(RATES),
  );
  expect((await run()).status).toBe("done");
  expect(times[1]! - times[0]!).toBeGreaterThanOrEqual(990);
});

test("a redirect takes no credential or header to another server", async () => {
  const other = await startWebServer((_, out) => out.end(RATES));
  const { home, server, run } = await setUp(
    (request, out) => out.writeHead(302, { location: request.url === "/moved" ? other.url : "/moved" }).end(),
    "entity: FX, creds: rates, headers: { X-Key: abc, User-Agent: mine }",
  );
  setSecret(home, "rates", "me", "sésame");
  expect((await run()).status).toBe("done");
  const authorization = `Basic ${Buffer.from("me:sésame").toString("base64")}`;
  const sent = { authorization, "x-key": "abc", "user-agent": "mine" };
  expect(server.requests.map(({ headers }) => headers)).toMatchObject([sent, sent]);
  expect(Object.keys(other.requests[0]!.headers).sort()).toEqual(["cache-control", "connection", "host", "user-agent"]);
});

test("a password that the server refuses is sent once", async () => {
  const { home, server, run } = await setUp((_, out) => out.writeHead(401).end(), "entity: FX, creds: rates");
  setSecret(home, "rates", "me", "expired-one");
  await run();
  expect((await run()).error).toContain("gateway creds set rates");
  expect(server.requests).toHaveLength(1);
});

test("an unknown authority is refused, and so is a redirect to plain HTTP", async () => {
  const certificate = makeCertificate();
  const plain = await startWebServer((_, out) => out.end(RATES));
  const { home, run } = await setUp(
    (_, out) => out.writeHead(302, { location: plain.url }).end(),
    "entity: FX",
    certificate,
  );
  expect((await run()).error).toContain("proxy.ca");
  home.write("gateway.yaml", `proxy: { ca: "${certificate.file}" }`);
  expect((await run()).error).toContain("not secure");
  expect(plain.requests).toEqual([]);
});

test("a Parquet file is given a manifest and loads, unless it has no footer", async () => {
  const whole = parquetOf({ CURRENCY: text("EUR"), RATE: { type: "DOUBLE", data: [4.25] } });
  let body = whole.subarray(0, -1);
  const { home, run } = await setUp((_, out) => out.end(body));
  expect((await run()).error).toContain("cannot be given a manifest");
  body = whole;
  expect(await run()).toMatchObject({ status: "done", rows: 1 });
  expect(home.query("select currency, rate from ods.fx")).toEqual([{ currency: "EUR", rate: 4.25 }]);
});

test("a quarantined file fails the step, is not quarantined again by retries, and gives way to a good one", async () => {
  let body = "CURRENCY,RATE\nEUR,n/a\n";
  const { home, server, run } = await setUp((_, out) => out.end(body));
  expect((await run()).error).toMatch(/quarantined \(bad-value\)/);
  for (let tick = 0; tick < 4; tick++) await home.call("jobs", "tick");
  expect(server.requests).toHaveLength(4);
  expect(home.gateway("files").json).toHaveLength(1);

  body = RATES;
  expect((await run()).status).toBe("done");
  expect(home.gateway("files").json.map(({ status }) => status)).toEqual(["replaced", "loaded"]);
});
