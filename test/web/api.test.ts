// Tokens, and the API as one sender uses it.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { request } from "node:http";
import { Readable } from "node:stream";
import Sqlite from "better-sqlite3";
import { expect, it, vi } from "vitest";
import { freePort } from "../support/free-port.js";
import { CUSTOMER_SPEC, makeHome, stamped, until, type TestHome } from "../support/home.js";
import { addToken, caller, operations } from "./api-support.js";
import { addUser, routes, servePage, SETTINGS, signedIn, visitor, wordsOf } from "./support.js";

vi.setConfig({ testTimeout: 120_000 });

const day = (date: number, ...rows: string[]) => stamped("CUSTOMER", `2009070${date}`, ["ID|NAME", ...rows]);

async function served(settings = "") {
  const home = makeHome({ "gateway.yaml": SETTINGS + settings, "spec/customer.yaml": CUSTOMER_SPEC });
  const token = addToken(home, "crm", "sender", "customer");
  const { url, output } = await servePage(home);
  return { home, token, url, output, crm: caller(url, token) };
}

function setExpiry(home: TestHome, date: string): void {
  const db = new Sqlite(home.path("data/control.db"));
  db.prepare("UPDATE tokens SET expires = ?").run(date);
  db.close();
}

/** An upload that the test sends, or does not send, by hand. */
function begin(url: string, token: string, headers: Record<string, string | number>) {
  const sending = request(`${url}/api/files/1.txt`, {
    method: "PUT",
    agent: false,
    headers: { authorization: `Bearer ${token}`, ...headers },
  });
  sending.on("error", () => {}).flushHeaders();
  return sending;
}

it("prints a token once, keeps only its hash, and refuses what cannot work", () => {
  const home = makeHome();
  const added = home.exec(["tokens", "add", "crm", "--role", "sender", "--entities", "customer"]);
  expect(added).toMatchObject({ status: 0, stdout: expect.stringMatching(/^gateway_[0-9a-f]{64}\n$/), stderr: "" });
  const secret = added.stdout.trim().slice("gateway_".length);
  for (const path of home.list(".")) expect(readFileSync(home.path(path), "latin1"), path).not.toContain(secret);
  expect(home.gateway("tokens", "list").json).toEqual([
    {
      ...{ name: "crm", role: "sender", entities: ["CUSTOMER"], status: "ok" },
      ...{ addedAt: expect.any(String), expires: null, lastUsed: null },
    },
  ]);

  for (const [words, message] of [
    ["add CRM --role viewer", "gateway tokens revoke crm"],
    ["add a/b --role viewer", "A token needs a name"],
    ["add x", "--role"],
    ["add x --role admin", "sender, viewer"],
    ["add x --role sender --entities CUSTOMR", "The entities are CUSTOMER"],
    ["add x --role sender --entities CUSTOMER@A", "names a source"],
    ["add x --role sender --entities ,", "commas between them"],
    ["add x --role sender --expires 2009-07-01", "has passed"],
    ["revoke x", 'There is no token "x"'],
  ]) {
    const refused = home.gateway("tokens", ...words!.split(" "));
    expect([refused.status, refused.stdout, refused.stderr], words).toEqual([2, "", expect.stringContaining(message!)]);
  }
  expect(home.gateway("tokens", "list").json).toHaveLength(1);
});

it("describes exactly its routes, and each but the description needs a token", async () => {
  const ofApi = routes().filter(({ path }) => path.startsWith("/api/"));
  const shapes = (all: typeof ofApi) => all.map(({ method, path }) => `${method} ${path.replace(/[:*{].*/, "_")}`);
  expect(shapes(operations).sort()).toEqual(shapes(ofApi).sort());

  const { home, url, token, crm } = await served();
  expect((await caller(url).send("GET", "/api/openapi.json")).body.openapi).toBe("3.1.0");
  addUser(home, "ops");
  const cookie = (await signedIn(url, "ops")).cookie();
  for (const { method, path } of ofApi.filter(({ path }) => path !== "/api/openapi.json")) {
    for (const stranger of [caller(url), caller(url, `${token}0`)]) {
      const answer = await stranger.send(method, path.replace(/[:*].*/, "1"), { headers: { cookie } });
      expect([answer.code, answer.headers.get("WWW-Authenticate")], path).toEqual([401, "Bearer"]);
    }
  }
  expect((await crm.send("DELETE", "/api/files/1")).code).toBe(404);

  const bearing = visitor(url, { headers: { authorization: `Bearer ${token}` } });
  expect((await bearing.get("/loads")).status).toBe(303);
  expect((await bearing.get("/api/feeds")).status).toBe(200);
  const elsewhere = await bearing.get("/api/feeds", { host: "other.example" });
  expect([elsewhere.status, JSON.parse(elsewhere.text).error]).toEqual([403, expect.stringContaining("web.hosts")]);
});

it("answers with what became of each file, and tells of it later", async () => {
  const { home, crm, url, token, output } = await served();
  const first = await crm.put("1.txt", day(1, "1|Ann"));
  expect(first.body).toEqual(home.gateway("files").json[0]);
  expect(first.body).toMatchObject({ file: "1.txt", status: "loaded", counts: { inserted: 1 } });
  expect(first.headers.get("Location")).toBe("/api/files/1");
  expect((await crm.put("1.txt", day(1, "1|Ann"))).body.status).toBe("duplicate");

  const early = (await crm.put("3.txt", day(3, "1|Anne"))).body;
  expect(early).toMatchObject({ status: "held", problems: [{ code: "date-gap" }] });
  const bad = (await crm.put("2.txt", day(2, "one|Ann"))).body;
  expect(bad).toMatchObject({
    status: "quarantined",
    problems: [{ code: "bad-value", line: 3, column: "ID", value: "one", message: expect.stringContaining("one") }],
  });
  const [standing] = home.gateway("status").json;
  expect(standing).toMatchObject({ lastDate: "2009-07-01", held: 1, quarantined: 1 });
  expect((await crm.feeds()).body).toEqual([standing]);

  const inChunks = Readable.toWeb(Readable.from([...day(2, "1|Ann")].map((letter) => Buffer.from(letter))));
  expect((await crm.put("z%C3%B3%20%23.txt", inChunks)).body).toMatchObject({ file: "zó #.txt", status: "loaded" });
  expect([(await crm.file(early.id)).body.status, (await crm.file(bad.id)).body.status]).toEqual([
    "loaded",
    "replaced",
  ]);
  for (const id of ["99", "1.txt", "-1"]) expect((await crm.file(id)).code).toBe(404);
  expect(home.query("select name from imp.customer")).toEqual([{ name: "Anne" }]);

  expect(home.exec(["show", "1"]).stdout).toContain("api:crm/1.txt");
  expect(home.gateway("reconcile").status).toBe(0);
  addUser(home, "ops");
  const access = wordsOf((await (await signedIn(url, "ops")).get("/access")).text);
  expect(access).toMatch(/crm .*ok sender CUSTOMER no expiry used \d{4}-/);
  expect(access + output.stdout + output.stderr).not.toContain(token);
  expect(home.list("data/work/page")).toEqual([]);
});

it("refuses an expired or revoked token, with nothing loaded or shown", async () => {
  const { home, url, crm } = await served("timezone: UTC\n");
  const { id } = (await crm.put("1.txt", day(1, "1|Ann"))).body;
  const answers = async (who: typeof crm) => [await who.put("2.txt", day(2)), await who.file(id), await who.feeds()];

  setExpiry(home, new Date(Date.now() + 86_400_000).toISOString().slice(0, 10));
  expect((await crm.file(id)).code).toBe(200);
  setExpiry(home, "2009-07-01");
  for (const { code, body } of await answers(crm))
    expect([code, body]).toEqual([401, { error: expect.stringContaining("expired on 2009-07-01") }]);

  // An expired token's name is free, and its old secret stays dead.
  const token = addToken(home, "crm", "sender");
  expect([(await crm.file(id)).code, (await caller(url, token).file(id)).code]).toEqual([401, 200]);

  const content = day(2, "1|Anne");
  const underWay = begin(url, token, { "content-length": content.length });
  await until(() => home.list("data/work/page").length > 0);
  expect(home.gateway("tokens", "revoke", "crm").status).toBe(0);
  expect((await once(underWay.end(content), "response"))[0].statusCode).toBe(401);
  for (const { code } of await answers(caller(url, token))) expect(code).toBe(401);
  expect(home.gateway("files").json).toHaveLength(1);
});

it("warns of a token that will soon expire, until it is revoked", () => {
  const home = makeHome();
  const soon = new Date(Date.now() + 5 * 86_400_000).toISOString().slice(0, 10);
  home.gateway("tokens", "add", "crm", "--role", "sender", "--entities", "CUSTOMER", "--expires", soon);
  const checked = () => home.gateway("doctor").json.filter(({ check }) => check === "token crm");
  const text = expect.stringContaining(`The token "crm" expires on ${soon}`);
  expect(checked()).toMatchObject([{ status: "warning", message: text }]);
  home.gateway("run");
  expect(home.gateway("alerts").json).toMatchObject([{ kind: "token-expires", text }]);

  home.gateway("tokens", "revoke", "crm");
  expect(home.gateway("alerts").json).toMatchObject([{ over: true }]);
  addToken(home, "crm", "sender", "CUSTOMER");
  expect(checked()).toMatchObject([{ status: "ok" }]);
  home.write("spec/customer.yaml", CUSTOMER_SPEC.replace("CUSTOMER", "CLIENT"));
  expect(checked()).toMatchObject([{ status: "warning", message: expect.stringContaining("CUSTOMER has no spec") }]);
});

it("takes only a whole file, within the limit, under a name that an inbox could hold", async () => {
  const { home, url, token, crm } = await served("limits: { fileBytes: 1KiB }\n");
  const asking = begin(url, token, { "content-length": 2 ** 40, expect: "100-continue" });
  asking.on("continue", () => expect.fail("The body was asked for."));
  expect((await once(asking, "response"))[0].statusCode).toBe(413);
  const endless = begin(url, token, { "transfer-encoding": "chunked" });
  endless.write("x".repeat(1025));
  expect((await once(endless, "response"))[0].statusCode).toBe(413);

  const content = day(1, "1|Ann");
  const cut = begin(url, token, { "content-length": content.length + 1 });
  await until(() => home.list("data/work/page").length === 0);
  cut.write(content);
  await until(() => home.list("data/work/page").length === 1);
  cut.destroy();
  await until(() => home.list("data/work/page").length === 0);

  const form = new FormData();
  form.set("file", new Blob([content]));
  expect((await crm.put("1.txt", form)).code).toBe(415);
  const range = { "content-range": "bytes 10-20/21" };
  expect((await crm.send("PUT", "/api/files/1.txt", { body: content, headers: range })).code).toBe(400);
  for (const name of ["..%2Fx", "a%5Cb", "a%0Ab", "a%00", ".hidden", "a//b", "in/1.txt", "%E9", "x".repeat(1001)])
    expect((await crm.put(name, content)).code, name).toBe(400);
  expect(home.gateway("files").json).toEqual([]);

  const full = day(1, `1|${"x".repeat(1024 - day(1, "1|").length)}`);
  const asked = begin(url, token, { "content-length": 1024, expect: "100-continue" });
  await once(asked, "continue");
  expect((await once(asked.end(full), "response"))[0].statusCode).toBe(200);
  expect(home.gateway("files").json).toMatchObject([{ status: "loaded" }]);
});

it("holds a file while the target is down, and tells its sender nothing of the fault", async () => {
  const { home, crm } = await served(
    `target: { url: "postgres://hidden-user@127.0.0.1:${await freePort()}/hidden" }\n`,
  );
  const { body } = await crm.put("1.txt", day(1, "1|Ann"));
  expect(body).toMatchObject({ status: "held", reason: expect.stringContaining("need not be sent again") });
  expect(home.gateway("files").json[0].reason).toContain("127.0.0.1");
  expect((await crm.feeds()).body).toMatchObject([{ feed: "CUSTOMER", held: 1 }]);
  expect(crm.heard()).not.toMatch(/hidden|127\.0/);
});
