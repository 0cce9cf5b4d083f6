// Single sign-on, against a real provider.
import { describe, expect, it, vi } from "vitest";
import { makeCertificate } from "../support/certificate.js";
import { freePort } from "../support/free-port.js";
import { CUSTOMER_SPEC, makeHome, until, type TestHome } from "../support/home.js";
import { CLIENT_SECRET, startProvider } from "../support/oidc-provider.js";
import { hasSquid, startSquid } from "../support/squid.js";
import { hasChromium, launchBrowser } from "./browser.js";
import { addUser, PASSWORD, servePage, signedIn, visitor, wordsOf, type Answer } from "./support.js";

vi.setConfig({ testTimeout: 180_000 });

const GROUPS = "admins: etl-admins, viewers: [etl-viewers]";

const setSecret = (home: TestHome, secret: string) => home.exec(["creds", "set", "oidc"], { input: `${secret}\n` });

async function setUp(options: Omit<Parameters<typeof startProvider>[0], "gateway"> = {}) {
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const provider = await startProvider({ gateway: url, ...options });
  const home = makeHome({ "spec/customer.yaml": CUSTOMER_SPEC });
  function configure({ oidc = `creds: oidc, ${GROUPS}`, issuer = provider.issuer, more = "" } = {}) {
    const web = `{ port: ${port}, oidc: { issuer: "${issuer}", clientId: gateway, ${oidc} } }`;
    home.write("gateway.yaml", `web: ${web}\nsettle: 0s\n${more}`);
  }
  configure();
  setSecret(home, CLIENT_SECRET);

  /** Goes as far as the address at which the provider sends the browser back. */
  async function comeBack(name: string, next = "") {
    const user = visitor(url);
    const begun = await user.get(`/sign-in/oidc${next}`);
    expect(begun.status, begun.text).toBe(303);
    const jar = new Map<string, string>();
    let address = new URL(begun.headers.location!);
    while (address.origin !== url) {
      const cookie = [...jar].map((pair) => pair.join("=")).join("; ");
      const query = address.pathname.startsWith("/interaction/") ? `?name=${name}` : address.search;
      const answer = await visitor(address.origin, { ca: options.tls?.cert }).get(address.pathname + query, { cookie });
      for (const line of answer.headers["set-cookie"] ?? []) jar.set(...(line.split(/[=;]/, 2) as [string, string]));
      expect(answer.headers.location, answer.text).toBeDefined();
      address = new URL(answer.headers.location!, address);
    }
    return { user, path: address.pathname + address.search };
  }

  async function signIn(name: string, next?: string) {
    const { user, path } = await comeBack(name, next);
    const answer = await user.get(path);
    const cookie = answer.headers["set-cookie"]?.at(-1)?.split(";")[0] ?? "";
    return { answer, user: visitor(url, { headers: { cookie } }) };
  }

  const checked = async () => (await home.call("doctor")).json.find(({ check }) => check === "sign-on provider");
  return { home, url, provider, configure, comeBack, signIn, checked };
}

const outcomeOf = ({ status, headers, text }: Answer) => `${status} ${headers.location ?? wordsOf(text)}`;

it("gives each user the role of their groups, by today's settings, and lets local users in too", async () => {
  const { home, url, provider, configure, signIn } = await setUp();
  const { output } = await servePage(home);
  const form = (await visitor(url).get("/sign-in")).text;
  expect([form.includes("Use single sign-on"), form.includes("Password")]).toEqual([true, false]);

  const [ann, vic] = [await signIn("ann", "?next=%2Floads%3Fq%3Dx"), await signIn("vic", "?next=//other.example")];
  expect([outcomeOf(ann.answer), outcomeOf(vic.answer)]).toEqual(["303 /loads?q=x", "303 /"]);
  expect(wordsOf((await ann.user.get("/access")).text)).toContain("etl-admins admin etl-viewers viewer");
  expect(wordsOf((await vic.user.get("/")).text)).toContain("vic (SSO) (viewer)");
  expect((await vic.user.upload({ "x.txt": "x" })).status).toBe(403);
  await ann.user.outcome(ann.user.upload({ "x.txt": "x" }));
  expect(wordsOf((await vic.user.get("/decisions")).text)).toMatch(/upload x\.txt ann \(SSO\)/);

  for (const [name, outcome] of [
    ["nob", /^403 .*nob is in no group/],
    ["new", /^403 .*new is in no group/],
    ["unknown", /^401 .*was cancelled/],
  ] as const) {
    const { answer, user } = await signIn(name);
    expect(outcomeOf(answer)).toMatch(outcome);
    expect((await user.get("/")).status).toBe(303);
  }

  configure({ oidc: "creds: oidc, viewers: staff" });
  expect(wordsOf((await ann.user.get("/")).text)).toContain("ann (SSO) (viewer)");
  expect(outcomeOf(await vic.user.get("/"))).toBe("303 /sign-in?why=groups");
  configure({ issuer: `${provider.issuer}/other` });
  expect(outcomeOf(await ann.user.get("/"))).toBe("303 /sign-in?why=groups");

  configure();
  provider.stop();
  addUser(home, "ann");
  expect(outcomeOf(await visitor(url).get("/sign-in/oidc"))).toMatch(/^502 .*gateway doctor.*Password/);
  expect((await (await signedIn(url, "ann")).get("/")).status).toBe(200);
  await until(() => output.stderr.includes("could not be asked"));
  // With a provider, nobody comes in by a link that was printed.
  expect(output.stdout + output.stderr).not.toMatch(/sign-in\/link|client's secret/);
});

it("takes a code once, from the browser that asked for it, in a token that the provider has signed", async () => {
  const { home, url, provider, comeBack, signIn } = await setUp({ claimsInToken: true });
  await servePage(home);
  const [ann, vic] = [await comeBack("ann"), await comeBack("vic")];
  const stateOf = (path: string) => /state=[\w-]+/.exec(path)![0];
  const [anns, vics] = [ann.user.cookie(), vic.user.cookie()];
  const tried = async (path: string, cookie: string) => (await visitor(url).get(path, { cookie })).status;

  expect([await tried(ann.path, ""), await tried(ann.path, vics)]).toEqual([401, 401]);
  expect(provider.paths).not.toContain("/token");
  expect(await tried(ann.path.replace(stateOf(ann.path), stateOf(vic.path)), vics)).toBe(502);
  expect(await tried(ann.path.replace("code=", "code=x"), anns)).toBe(502);
  expect(await tried(ann.path.replace("localhost", "127.0.0.1"), anns)).toBe(502);
  const [state, , verifier, next] = vics.split(".");
  expect(await tried(vic.path, [state, "another-nonce", verifier, next].join("."))).toBe(502);
  // None of that has counted against the client's secret.
  expect([await tried(ann.path, anns), await tried(ann.path, anns)]).toEqual([303, 502]);
  expect(provider.paths).not.toContain("/me");

  provider.showsOtherKey = true;
  expect((await signIn("ann")).answer.status).toBe(502);
});

it.each([
  { authMethod: "client_secret_basic" as const, oidc: `creds: oidc, ${GROUPS}` },
  { authMethod: "none" as const, oidc: GROUPS },
  { claim: "roles", oidc: `creds: oidc, groupsClaim: roles, scopes: [roles], ${GROUPS}` },
])("signs in with %j", async ({ oidc, ...options }) => {
  const { home, configure, signIn, checked } = await setUp(options);
  configure({ oidc });
  await servePage(home);
  expect(outcomeOf((await signIn("ann")).answer)).toBe("303 /");
  expect(await checked()).toMatchObject({ status: "ok" });
});

it("sends a wrong secret once, and doctor says how to mend each setting", async () => {
  const { home, provider, configure, signIn, checked } = await setUp();
  setSecret(home, "wrong");
  await servePage(home);
  for (const name of ["ann", "vic"]) expect((await signIn(name)).answer.status).toBe(502);
  expect(await checked()).toMatchObject({ status: "failed", message: expect.stringContaining("creds set oidc") });
  expect(provider.paths.filter((path) => path === "/token")).toHaveLength(1);
  expect((await home.call("creds", "test", "oidc")).json).toMatchObject([{ result: "refused" }]);
  setSecret(home, CLIENT_SECRET);
  expect((await home.call("creds", "test", "oidc")).json).toMatchObject([{ result: "accepted" }]);
  expect((await signIn("ann")).answer.status).toBe(303);

  for (const [change, message] of [
    [{ issuer: provider.issuer.replace("localhost", "127.0.0.1") }, `the provider calls itself ${provider.issuer}`],
    [{ issuer: `${provider.issuer}/realm` }, "answered 404"],
    [{ issuer: `http://127.0.0.1:${await freePort()}` }, "Check web.oidc.issuer"],
    [{ oidc: `creds: other, ${GROUPS}` }, "gateway creds set other"],
    [{ oidc: GROUPS }, "web.oidc.creds"],
  ] as const) {
    configure(change);
    expect(await checked()).toMatchObject({ status: "failed", message: expect.stringContaining(message) });
  }
  for (const [change, message] of [
    [{ issuer: "http://login.example.com" }, "web.oidc.issuer must be an address that starts with https://"],
    [{ oidc: "creds: oidc" }, "web.oidc must be given a group"],
  ] as const) {
    configure(change);
    expect(home.gateway("status")).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
  }
});

describe.skipIf(!hasSquid)("behind a proxy", () => {
  it("reaches the provider through it, and trusts the company's authority", async () => {
    const tls = makeCertificate();
    const { home, provider, configure, signIn, checked } = await setUp({ tls });
    expect(await checked()).toMatchObject({ status: "failed", message: expect.stringMatching(/self.signed.*proxy/) });

    const squid = await startSquid("svc", PASSWORD, { plain: provider.port, tls: provider.port });
    const proxy = `url: "${squid.url}", ca: "${tls.file}"`;
    configure({ more: `proxy: { ${proxy} }` });
    expect(await checked()).toMatchObject({ status: "failed", message: expect.stringContaining("The proxy") });
    expect(provider.paths).toEqual([]);

    home.exec(["creds", "set", "--user", "svc"], { input: `${PASSWORD}\n` });
    configure({ more: `proxy: { ${proxy}, creds: proxy }` });
    await servePage(home);
    expect(outcomeOf((await signIn("ann")).answer)).toBe("303 /");
    const asked = provider.paths.filter((path) => !/^\/(auth|interaction)/.test(path));
    expect(new Set(asked)).toEqual(new Set(["/.well-known/openid-configuration", "/token", "/jwks", "/me"]));
    await until(
      () => squid.log().filter((line) => line === `200 CONNECT localhost:${provider.port}`).length === asked.length,
    );
  });
});

describe.skipIf(!hasChromium)("in a browser", () => {
  it.each([true, false])("leads back to the page that was asked for (scripts: %s)", async (javaScriptEnabled) => {
    const { home, url } = await setUp();
    addUser(home, "ops");
    const [browser] = await Promise.all([launchBrowser(), servePage(home)]);
    const page = await browser.newPage({ javaScriptEnabled, viewport: { width: 375, height: 800 } });
    page.setDefaultTimeout(60_000);
    await page.goto(`${url}/access`);
    await page.getByRole("link", { name: "Use single sign-on" }).press("Enter");
    await page.getByLabel("Who").fill("ann");
    await page.keyboard.press("Enter");
    await page.waitForURL(`${url}/access`);
    expect(await page.innerText("main")).toContain("etl-admins");
    expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(375);
    expect((await page.context().cookies(`${url}/sign-in/oidc`)).map(({ httpOnly }) => httpOnly)).toEqual([true]);

    await page.getByRole("button", { name: "Sign out" }).click();
    await page.getByLabel("User name").fill("ops");
    await page.getByLabel("Password").fill(PASSWORD);
    await page.keyboard.press("Enter");
    await page.waitForURL(`${url}/`);
  });
});
