import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { hasGpg, makePgpParties } from "../support/gpg.js";
import { CUSTOMER_SPEC, stamped } from "../support/home.js";

const JOB = `job: onward
steps:
  - export: { entity: CUSTOMER, to: "out/c-{date}.txt.pgp", encryptTo: partner }
`;

describe.skipIf(!hasGpg)("an export for a PGP key", () => {
  const { gpg, makeKey, makePgpHome, publicKey } = makePgpParties();

  function setUp() {
    const home = makePgpHome({ "spec/jobs/onward.yaml": JOB, "out/.keep": "" });
    home.send({ "c.txt": stamped("CUSTOMER", "20261201", ["ID|NAME", "1|Ada"]) });
    const plain = home.exec(["export", "CUSTOMER"]).stdout;
    expect(plain).toContain("1|Ada");
    const exportTo = (out: string, key = "vendor") =>
      home.gateway("export", "CUSTOMER", "--encrypt-to", key, "-o", home.path(out));
    const opened = (name: string) => String(gpg(["--decrypt"], readFileSync(home.path(name))));
    return { home, plain, exportTo, opened };
  }

  test("is the plain one to GnuPG, from the command and from a job", () => {
    const { home, plain, exportTo, opened } = setUp();
    home.store("partner", publicKey("stranger"));
    for (const out of ["out", "out/c.asc", "out/c.jsonl.gpg"]) expect(exportTo(out).status).toBe(0);
    expect(home.gateway("jobs", "run", "onward", "--date", "2026-12-01").status).toBe(0);

    const texts = ["out/CUSTOMER-20261201.txt.pgp", "out/c-2026-12-01.txt.pgp", "out/c.asc"];
    expect(home.list("out")).toEqual(["out/.keep", ...texts, "out/c.jsonl.ctl.gpg", "out/c.jsonl.gpg"]);
    expect(texts.map(opened)).toEqual([plain, plain, plain]);
    expect(readFileSync(home.path("out/c.asc"), "utf8")).toMatch(/^-----BEGIN PGP MESSAGE-----/);
    expect(JSON.parse(opened("out/c.jsonl.gpg"))).toEqual({ ID: 1, NAME: "Ada" });
    expect(opened("out/c.jsonl.ctl.gpg")).toMatch(/^CUSTOMER\|20261201\|1\|/);
    expect(home.list("data/work")).toEqual([]);
  });

  test("loads into a home that holds the private key", () => {
    const { home, exportTo } = setUp();
    exportTo("c.pgp", "us");
    const receiver = makePgpHome({ "spec/customer.yaml": CUSTOMER_SPEC });
    expect(receiver.gateway("load", home.path("c.pgp")).json).toMatchObject([{ status: "loaded" }]);
  });

  test("is never written plain for want of a good key, and doctor says so beforehand", () => {
    const { home, exportTo } = setUp();
    makeKey("lapsed", { at: "2020-01-01", expires: "10d" });
    home.store("partner", publicKey("lapsed"));
    home.exec(["creds", "set", "password"], { input: "secret" });
    const refusals = { nobody: "There is no PGP key", password: "a public PGP key is needed", partner: "expired" };
    for (const [key, words] of Object.entries(refusals))
      expect(exportTo("out", key)).toMatchObject({ status: 2, stderr: expect.stringContaining(words) });
    expect(home.gateway("export", "CUSTOMER", "-o", home.path("out/c.pgp")).stderr).toContain("would not be encrypted");
    expect(home.gateway("jobs", "run", "onward", "--date", "2026-12-01").status).not.toBe(0);
    expect(home.list("out")).toEqual(["out/.keep"]);

    home.write("gateway.yaml", "pgp: { keys: [vendor, gone] }");
    const findings = home.gateway("doctor").json.filter(({ check }) => check.startsWith("PGP"));
    expect(findings.map(({ check, status, message }) => [check, status, message])).toEqual([
      ["PGP key vendor", "failed", expect.stringContaining("a private PGP key is needed")],
      ["PGP key gone", "failed", expect.stringContaining("gateway creds set gone --file KEY")],
      ["PGP key partner", "failed", expect.stringContaining("expired")],
      ["PGP keys", "warning", expect.stringContaining('"us" is a private PGP key that decrypts nothing')],
    ]);
  });
});
