// Files that GnuPG made, through the built command.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { zipSync } from "fflate";
import { describe, expect, test } from "vitest";
import { BUNDLE, net, PARTS, rows, SUMMED } from "../support/delivery-specs.js";
import { hasGpg, makePgpParties } from "../support/gpg.js";
import { CUSTOMER_SPEC, killing, stamped } from "../support/home.js";

const SIGNED = { "spec/customer.yaml": `${CUSTOMER_SPEC}signedBy: vendor\n` };
const day = (date: number, name = `Ada${date}`) => stamped("CUSTOMER", `2026120${date}`, ["ID|NAME", `1|${name}`]);
const refusal = (code: string, words: string) => ({
  status: "quarantined",
  problems: [{ code, message: expect.stringContaining(words) }],
});
const md5 = (content: string | Buffer) => createHash("md5").update(content).digest("hex");
const LOADED = { status: "loaded" };

describe.skipIf(!hasGpg)("a PGP file", () => {
  const { gpg, makeKey, makePgpHome, privateKey, publicKey, sealed } = makePgpParties();

  test("loads in every form, under any name, and is replayed once its keys are gone", () => {
    const home = makePgpHome(SIGNED);
    const files = {
      "1.pgp": sealed(day(1)),
      "2.txt": sealed(day(2), { more: ["--armor"] }),
      "3.gpg": sealed(gzipSync(day(3)), { to: null }),
      "4.asc": gpg(["--clearsign", "-u", "vendor@"], day(4)),
      "5.pgp": sealed(sealed("CUSTOMER|20261205|1\nID|NAME\n1|Ada5\n", { to: null }), { by: null }),
    };
    expect(home.send(files)).toMatchObject(Object.keys(files).map((file) => ({ file, ...LOADED })));
    expect(
      home
        .list("archive")
        .slice(0, 3)
        .map((path) => path.split(".files/")[1]),
    ).toEqual(["1.pgp", "gateway-decrypted/1.pgp", "gateway-signatures/1.pgp"]);
    expect(home.gateway("show", "1").json[0]).not.toHaveProperty("files");
    expect(home.send({ "again.pgp": sealed(day(5)) })).toMatchObject([{ status: "duplicate" }]);
    expect(home.gateway("export", "CUSTOMER", "-o", home.path("out.txt")).status).toBe(0);

    for (const name of ["us", "vendor"]) home.gateway("creds", "remove", name);
    const history = () => home.query("select name, _valid_from from ods.customer_history order by 2");
    const before = history();
    expect(before).toHaveLength(5);
    for (const words of [
      ["rebuild", "CUSTOMER", "--yes"],
      ["reconcile", "CUSTOMER"],
    ])
      expect(home.gateway(...words)).toMatchObject({ status: 0 });
    expect(history()).toEqual(before);
    expect(home.list("data/work")).toEqual([]);
  });

  test("is refused if it is altered, unsigned or signed by another, and nothing of an altered one is kept", () => {
    const home = makePgpHome(SIGNED);
    const altered = sealed(day(1, "Secret"), { more: ["-z0"] });
    altered[altered.length - 200]! ^= 1;
    const forged = Buffer.from(
      sealed(day(1), { to: null, more: ["-z0"] })
        .toString("latin1")
        .replace("Ada1", "Eve1"),
      "latin1",
    );
    const load = (content: string | Buffer) => home.gateway("load", home.write("c.pgp", content)).json.at(-1);

    for (const file of [altered, forged]) expect(load(file)).toMatchObject(refusal("hash-mismatch", "altered or cut"));
    expect(home.list(".").filter((path) => readFileSync(home.path(path)).includes("Secret"))).toEqual([]);
    for (const file of [day(1), sealed(day(1), { by: null })])
      expect(load(file)).toMatchObject(refusal("hash-mismatch", "has no PGP signature"));
    expect(load(sealed(day(1), { by: "stranger" }))).toMatchObject(refusal("hash-mismatch", "no credential holds"));
    const known = load(sealed(day(1), { by: "us" }));
    expect(known).toMatchObject(refusal("hash-mismatch", 'wants a good signature by "vendor"'));
    expect(home.gateway("approve", String(known.id)).status).toBe(2);
    expect(home.gateway("mend", String(known.id), home.write("m.txt", day(1)), "--reason", "x").status).toBe(2);
    expect(home.gateway("files").json.map(({ status }) => status)).not.toContain("loaded");

    expect(home.gateway("load", home.write("good.pgp", sealed(day(1)))).json).toContainEqual(
      expect.objectContaining(LOADED),
    );
  });

  test("signed by a key that had expired does not count", () => {
    const home = makePgpHome(SIGNED);
    const fingerprint = makeKey("old", { at: "2020-01-01", expires: "10d" });
    home.store("vendor", publicKey("old"));
    gpg(["--faked-system-time", "20200105T000000!", "--quick-set-expire", fingerprint, "never"]);
    expect(home.send({ "c.pgp": sealed(day(1), { by: "old" }) })).toMatchObject([refusal("hash-mismatch", "expired")]);
    home.store("vendor", publicKey("old"));
    expect(home.gateway("retry", "1").json).toMatchObject([LOADED]);
  });

  test("loads on a retry once a missing key is added, and either key of a rotation opens one", () => {
    const home = makePgpHome({ "gateway.yaml": "pgp: { keys: [next, us] }" });
    const [refused] = home.send({ "1.pgp": sealed(day(1), { to: "stranger" }) });
    expect(refused).toMatchObject(refusal("pgp-failed", "gateway creds set next --file KEY"));
    const [unproved] = home.send({ "2.pgp": sealed(day(2), { to: null, by: "stranger" }) });
    expect(unproved).toMatchObject(refusal("pgp-failed", "nothing shows that it is unaltered"));
    home.store("next", privateKey("stranger"));
    expect(home.gateway("retry", "--all").json).toMatchObject([LOADED, LOADED]);
    expect(home.send({ "3.pgp": sealed(day(3)) })).toMatchObject([LOADED]);
  });

  test("that was opened can be retried or mended after its key is retired", () => {
    const home = makePgpHome();
    const extra = stamped("CUSTOMER", "20261201", ["ID|NAME|MORE", "1|Ada|x"]);
    const bad = stamped("CUSTOMER", "20261202", ["ID|NAME", "x|Ben"]);
    expect(home.send({ "1.pgp": sealed(extra), "2.pgp": sealed(bad) })[0]).toMatchObject({ status: "quarantined" });
    home.gateway("creds", "remove", "us");
    home.write("spec/customer.yaml", `${CUSTOMER_SPEC}extraColumns: ignore\n`);
    expect(home.gateway("retry", "1").json[0]).toMatchObject(LOADED);
    home.gateway("run");
    expect(home.gateway("mend", "2", "--set", "3:ID=1", "--reason", "typo").status).toBe(0);
    expect(home.query("select name from ods.customer")).toEqual([{ name: "Ben" }]);
  });

  test("of a feed that was not signed before leaves its earlier files able to load again", () => {
    const home = makePgpHome();
    home.send({ "1.txt": day(1) });
    home.write("spec/customer.yaml", SIGNED["spec/customer.yaml"]);
    expect(home.send({ "2.pgp": sealed(day(2)) })).toMatchObject([LOADED]);
    expect(home.gateway("rebuild", "CUSTOMER", "--yes").status).toBe(0);
    const [late] = home.send({ "1b.pgp": sealed(day(1, "Ann")) });
    expect(home.gateway("replace", String(late.id), "--yes").status).toBe(0);
    expect(home.query("select name from ods.customer_history order by _valid_from")).toEqual([
      { name: "Ann" },
      { name: "Ada2" },
    ]);
  });

  test("stays in its inbox until its data ends", () => {
    const home = makePgpHome();
    const file = sealed(day(1));
    for (const start of [file.subarray(0, -1), Buffer.concat([file.subarray(0, -40), Buffer.alloc(40)])]) {
      home.send({ "c.pgp": start });
      expect(home.gateway("files").json).toMatchObject([{ status: "arriving" }]);
    }
    expect(home.send({ "c.pgp": file })).toMatchObject([LOADED]);
  });

  test("may be a part, a bundle, or have a checksum, a control file or a converter", () => {
    const sign = "\nsignedBy: vendor\n";
    const control = 'manifest: { name: "c-*.dat", sidecar: "{name}.ctl" }\n';
    const upper = 'process.stdout.write(require("fs").readFileSync(0, "utf8").toUpperCase())';
    const home = makePgpHome({
      "gateway.yaml": `pgp: { keys: [us] }\nstall: 0s\nconverters: { upper: ${JSON.stringify([process.execPath, "-e", upper])} }`,
      "spec/customer.yaml": CUSTOMER_SPEC + control,
      "spec/item.yaml": PARTS + sign,
      "spec/rate.yaml": `${SUMMED}convert: upper${sign}`,
      "spec/stop.yaml": BUNDLE.stop + sign,
      "spec/call.yaml": BUNDLE.call + sign,
    });
    const zip = zipSync(
      Object.fromEntries(Object.entries(net("1,a")).map(([name, text]) => [name, Buffer.from(text)])),
    );
    const [first, second] = [day(1), day(2)].map((text) => text.split(/(?<=^[^\n]*\n)/));
    const rate = sealed(rows("1,b"));
    const files = {
      "item-20261201-1of2.csv.pgp": sealed(rows("1,a")),
      "item-20261201-2of2.csv.ASC": sealed(gzipSync(rows("2,a")), { more: ["--armor"] }),
      "net-20261201.zip.gpg": sealed(zip),
      "rate-20261201.csv.pgp": sealed(rows("1,a")),
      "rate-20261201.csv.md5": md5(rows("1,a")),
      "rate-20261202.csv.pgp": rate,
      "rate-20261202.csv.pgp.md5": md5(rate),
      "c-1.dat.pgp": sealed(first![1]!),
      "c-1.dat.ctl": first![0]!,
      "c-2.dat.pgp": sealed(second![1]!),
      "c-2.dat.ctl.pgp": sealed(second![0]!),
    };
    const paths = Object.entries(files).map(([name, content]) => home.write(`given/${name}`, content));
    expect(home.gateway("check", ...paths).json.map(({ status }) => status)).toEqual(Array(7).fill("valid"));
    expect(home.send(files).map(({ status }) => status)).toEqual(Array(7).fill("loaded"));
    expect(home.query("select v from ods.rate")).toEqual([{ v: "B" }]);

    const unsigned = { "item-20261202-1of2.csv.pgp": sealed(rows("1,a")), "item-20261202-2of2.csv": rows("2,x") };
    expect(home.send(unsigned)).toMatchObject([
      { problems: [{ code: "hash-mismatch", file: "item-20261202-2of2.csv" }] },
    ]);

    // The part that stays was encrypted for a key that has gone.
    home.store("us", privateKey("stranger"));
    const late = home.send({ "item-20261201-2of2.csv.pgp": sealed(rows("2,c"), { to: "stranger" }) }).at(-1);
    expect(home.gateway("replace", String(late.id), "--yes").status).toBe(0);
    expect(home.query("select v from ods.item order by id")).toEqual([{ v: "a" }, { v: "c" }]);
  });

  test("gives spec infer a spec under which it loads", () => {
    const home = makePgpHome();
    const files = Object.fromEntries(
      [1, 2].flatMap((date) => [
        [`rate-2026120${date}.csv.pgp`, sealed(rows(`1,a${date}`, "2,b"))],
        [`rate-2026120${date}.csv.md5`, md5(rows(`1,a${date}`, "2,b"))],
      ]),
    );
    const paths = Object.keys(files).map((name) => home.write(`given/${name}`, files[name]));
    const { spec } = home.gateway("spec", "infer", ...paths).json[0];
    for (const line of ["entity: RATE", "signedBy: vendor", '.csv"', "{name}.md5"]) expect(spec).toContain(line);
    home.write("spec/rate.yaml", spec);
    expect(home.send(files)).toMatchObject([LOADED, LOADED]);
    expect(home.list("data/work")).toEqual([]);
    expect(home.gateway("--home", home.path("given"), "spec", "infer", paths[0]!).stderr).toContain("with --home");
  });

  test("loads once after a kill while it is being opened", { timeout: 300_000 }, () => {
    const file = sealed(day(1));
    const listing = makePgpHome(SIGNED);
    listing.write("inbox/c.pgp", file);
    listing.exec(["run"], { env: killing({ LIST_STEPS: listing.path("steps") }) });
    const steps = readFileSync(listing.path("steps"), "utf8").split("\n");
    const first = steps.findIndex((step) => step.startsWith("writeFile") && step.includes("work/load"));
    expect(first).toBeGreaterThan(0);
    for (let step = first + 1; step < first + 14; step += process.env.GATEWAY_TEST_EVERY_KILL ? 1 : 3) {
      const home = makePgpHome(SIGNED);
      home.write("inbox/c.pgp", file);
      expect(home.exec(["run"], { env: killing({ KILL_AT: String(step) }) }).status).toBeNull();
      home.gateway("run");
      expect(home.gateway("files").json).toMatchObject([LOADED]);
      expect(["archive", "data/held", "data/work"].map((folder) => home.list(folder).length)).toEqual([3, 0, 0]);
    }
  });
});
