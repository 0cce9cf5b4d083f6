import { chmodSync, readFileSync, statSync, writeFileSync } from "node:fs";
import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { seal, unseal } from "../../src/creds/cipher.js";
import { hideSecret, withoutSecrets } from "../../src/creds/redact.js";
import { credentialOf, setCredential, withCredential } from "../../src/creds/store.js";
import { LoginRefused } from "../../src/values/errors.js";
import { openHome } from "../../src/home/home.js";
import { makeHome } from "../support/home.js";

function setUp() {
  const files = makeHome();
  const key = files.env.GATEWAY_KEY_FILE!;
  vi.stubEnv("GATEWAY_KEY_FILE", key);
  onTestFinished(() => void vi.unstubAllEnvs());
  return { files, key, home: openHome(files.dir) };
}

test("a secret comes from standard input as typed, keeps its user when it is changed, and can be removed", () => {
  const { files, home, key } = setUp();
  files.exec(["creds", "set", "--user", "CORP\\svc", "--expires", "2001-01-31"], { input: "first" });
  expect(files.gateway("creds", "list").json).toMatchObject([{ name: "proxy", status: "expired", ageDays: 0 }]);
  files.exec(["creds", "set", "PROXY"], { input: "\ufeff sécond \r\n" });
  expect(credentialOf(home, "proxy")).toEqual({ user: "CORP\\svc", secret: " sécond " });
  for (const name of files.list(".")) expect(readFileSync(files.path(name), "utf8")).not.toContain("sécond");
  if (process.platform !== "win32") expect(statSync(key).mode & 0o777).toBe(0o600);

  for (const input of ["", "\n", "two\nlines"]) expect(files.exec(["creds", "set"], { input }).status).toBe(2);
  const asArgument = files.exec(["creds", "set", "proxy", "in-the-open"]);
  expect([asArgument.status, asArgument.stderr.includes("in-the-open")]).toEqual([2, false]);
  expect([files.gateway("creds", "remove", "proxy").status, files.gateway("creds", "remove", "proxy").status]).toEqual([
    0, 2,
  ]);
});

test("any secret comes back under its own name and key, and under no other", () => {
  const { key } = setUp();
  fc.assert(
    fc.property(fc.string({ unit: "grapheme" }), (secret) => unseal("a", seal("a", secret)) === secret),
    { seed: 6 },
  );
  const sealed = seal("a", "secret");
  expect(() => unseal("b", sealed)).toThrow("cannot be read");
  writeFileSync(key, "another key".repeat(4));
  expect(() => unseal("a", sealed)).toThrow("gateway creds set a");
  chmodSync(key, 0o644);
  if (process.platform !== "win32") expect(() => unseal("a", sealed)).toThrow("chmod 600");
});

test("of many logins at once one fails, and a server that is merely down refuses nothing", async () => {
  const { home } = setUp();
  setCredential(home, "core", "old-one", { user: "etl" });
  await expect(withCredential(home, "core", () => Promise.reject(new Error("down")))).rejects.toThrow(/^down$/);

  const login = vi.fn(({ secret }) => Promise.reject(new LoginRefused(`${secret} is wrong.`)));
  const results = await Promise.allSettled(Array.from({ length: 8 }, () => withCredential(home, "Core", login)));
  expect(login).toHaveBeenCalledTimes(1);
  for (const result of results) expect((result as PromiseRejectedResult).reason.message).toContain("*** is wrong.");

  setCredential(home, "core", "new-one", {});
  expect(await withCredential(home, "core", async ({ secret }) => secret)).toBe("new-one");
});

test("a secret is hidden in the forms in which it is sent", () => {
  const secret = 'a%b@c:#= "ż"';
  hideSecret(secret, "svc");
  const base64 = (text: string) => Buffer.from(text).toString("base64");
  const forms = [
    secret,
    encodeURIComponent(secret),
    JSON.stringify(secret),
    base64(secret),
    base64(`svc:${secret}`),
    base64(`\0svc\0${secret}`),
  ];
  for (const form of forms) expect(withoutSecrets(`<${form}>`)).toMatch(/^<"?\*\*\*[="]*>$/);
});
