import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { createThrottle } from "../../src/web/throttle.js";
import { makeCertificate } from "../support/certificate.js";
import { freePort } from "../support/free-port.js";
import { CUSTOMER_SPEC, makeHome, until } from "../support/home.js";
import { startWebServer } from "../support/web-server.js";
import { addUser, PASSWORD, servePage, signedIn, visitor } from "./support.js";

const homeWith = (web = "port: 0") => makeHome({ "spec/c.yaml": CUSTOMER_SPEC, "gateway.yaml": `web: { ${web} }\n` });

it("signs an admin in by the printed link, once, and keeps the link out of the log", async () => {
  const { url, output } = await servePage(homeWith());
  const [link, token] = await until(() => /\/sign-in\/link\?token=(\w+)/.exec(output.stdout));
  const [first, second] = [visitor(url), visitor(url)];
  expect((await second.get("/sign-in/link?token=0")).status).toBe(401);
  await second.send("HEAD", link);

  const answer = await first.get(link);
  expect(answer.headers["set-cookie"]![0]).toMatch(/HttpOnly; SameSite=Lax/);
  expect((await first.get("/history")).status).toBe(200);
  expect([(await second.get(link)).status, (await second.get("/")).status]).toEqual([401, 303]);
  expect(output.stderr).not.toContain(token);

  await first.post("/sign-out");
  expect((await first.get("/")).status).toBe(303);
});

it("says why a session has ended, and goes on to the page that was asked for", async () => {
  const home = homeWith(`port: ${await freePort()}`);
  const { url, output, child, done } = await servePage(home);
  const user = visitor(url);
  await user.get((await until(() => /\/sign-in\/link\S+/.exec(output.stdout)))[0]);
  const signInForm = async () => (await user.get((await user.get("/loads?q=a&status=loaded")).headers.location!)).text;
  addUser(home, "ops");
  expect(await signInForm()).toContain("now has users");

  await user.signIn("ops");
  child.kill();
  await done;
  await servePage(home);
  expect(await signInForm()).toMatch(/when the gateway restarts.*value="\/loads\?q=a&amp;status=loaded"/s);
});

it("keeps users, ends their sessions with their passwords, and throttles guesses", async () => {
  const home = homeWith();
  const { url, output } = await servePage(home);
  const [link] = await until(() => /\/sign-in\/link\S+/.exec(output.stdout));
  addUser(home, "ops");
  addUser(home, "audit");
  expect(home.gateway("users", "list").json.map(({ name, role }) => `${name} ${role}`)).toEqual([
    "audit viewer",
    "ops admin",
  ]);
  expect([home.gateway("users", "add", "x").status, home.gateway("users", "remove", "x").status]).toEqual([2, 2]);
  for (const file of home.list("data")) expect(readFileSync(home.path(file), "utf8")).not.toContain(PASSWORD);
  expect((await visitor(url).get(link)).status).toBe(401);

  const [ops, audit] = [await signedIn(url, "OPS"), await signedIn(url, "audit")];
  addUser(home, "ops");
  home.gateway("users", "remove", "audit");
  expect([(await ops.get("/")).status, (await audit.get("/")).status]).toEqual([303, 303]);

  for (const [next, goesTo] of [
    ["/files/7", "/files/7"],
    ["/quarantine?feed=A%40B&q=x+y", "/quarantine?feed=A%40B&q=x+y"],
    ["/.//other.example", "/"],
    ["//other.example", "/"],
    ["/\\other.example", "/"],
  ])
    expect((await ops.signIn("ops", PASSWORD.normalize("NFD"), next)).headers.location).toBe(goesTo);

  const guesses = await Promise.all(Array.from({ length: 8 }, () => visitor(url).signIn("ops", "guess")));
  expect(guesses.map(({ status }) => status).sort()).toEqual([401, 401, 401, 401, 401, 429, 429, 429]);
  expect((await visitor(url).signIn("ops")).status).toBe(429);
  expect((await ops.get("/")).status).toBe(200);
});

it("doubles the wait with each wrong try, by name and by address, and forgets in time", () => {
  let now = 0;
  const { begin, succeed } = createThrottle(() => now);
  expect(Array.from({ length: 6 }, () => begin("ops", "a"))).toEqual([0, 0, 0, 0, 0, 30]);
  now += 30_000;
  expect([begin("Ops", "a"), begin("ops", "a"), begin("ops", "b")]).toEqual([0, 60, 0]);
  succeed("ops", "a");
  expect(begin("ops", "a")).toBe(0);

  for (let at = 0; at < 50; at++) expect([begin(`user${at}`, "c"), begin("boss", `d${at}`)]).toEqual([0, 0]);
  expect([begin("other", "c"), begin("boss", "e")]).toEqual([30, 30]);
  now += 3_600_001;
  expect([begin("other", "c"), begin("another", "c")]).toEqual([0, 0]);
});

it("answers only to its own host names, and behind a proxy only to HTTPS", async () => {
  const home = homeWith("port: 0, trustProxy: true, hosts: [gateway.example]");
  addUser(home, "ops");
  const { url } = await servePage(home);
  const statusOf = async (headers: object, path = "/sign-in") => (await visitor(url).get(path, headers)).status;
  for (const path of ["/sign-in", "/metrics"]) {
    expect(await statusOf({ host: "other.example" }, path)).toBe(403);
    expect(await statusOf({ host: "other.example", "x-forwarded-host": "localhost" }, path)).toBe(403);
    expect(await statusOf({ host: "Gateway.example:443" }, path)).toBe(200);
  }
  const forwarded = { host: "gateway.example", "x-forwarded-for": "127.0.0.1, 192.0.2.1" };
  expect([await statusOf(forwarded), await statusOf(forwarded, "/healthz")]).toEqual([403, 200]);
  const headers = { ...forwarded, "x-forwarded-proto": "https", origin: "https://gateway.example" };
  expect((await visitor(url, { headers }).signIn("ops")).headers["set-cookie"]![0]).toContain("Secure");
});

it("serves HTTPS, and refuses to start with settings that are unsafe or unusable", async () => {
  for (const [web, message] of [
    ["host: 0.0.0.0", "plain HTTP"],
    ["tls: { cert: no.pem, key: no.pem }", "web.tls"],
    ["trustProxy: yes please", "web.trustProxy"],
  ]) {
    expect(homeWith(web).exec(["serve"])).toMatchObject({ status: 2, stderr: expect.stringContaining(message!) });
  }
  const { cert, key } = makeCertificate();
  const home = homeWith("host: localhost, port: 0, tls: { cert: cert.pem, key: key.pem }");
  home.write("cert.pem", cert);
  home.write("key.pem", key);
  addUser(home, "ops");
  const { url } = await servePage(home);
  expect((await visitor(url, { ca: cert }).signIn("ops")).headers["set-cookie"]![0]).toContain("Secure");
});

it("says that its port is in use, loads files meanwhile, and moves when the setting does", async () => {
  const { port } = await startWebServer((_, response) => response.end());
  const home = homeWith(`port: ${port}`);
  home.drop("1.txt", "CUSTOMER", "20090701", ["ID|NAME", "1|Ada"]);
  const { output } = home.start(["serve"]);
  await until(
    () => /^loaded/m.test(output.stdout) && output.stderr.includes(`port ${port} of 127.0.0.1 is already in use`),
  );

  home.write("gateway.yaml", "web: { port: 0 }\n");
  const [, url] = await until(() => /The page is at (\S+)\/"/.exec(output.stderr));
  expect(JSON.parse((await visitor(url!).get("/healthz")).text)).toEqual({ status: "ok", faults: 0 });
  const { text } = await visitor(url!).get("/metrics");
  expect(text).toContain('gateway_files{status="loaded"} 1');
  expect(text).toContain('gateway_feed_last_date_seconds{feed="CUSTOMER"} 1246406400');
});
