// Several senders on one gateway, and deliveries of several files.
import { createHash } from "node:crypto";
import { gzipSync, strToU8, zipSync } from "fflate";
import { describe, expect, it, vi } from "vitest";
import { BUNDLE, FOLDERS, net, part, PARTS, rows, SUMMED } from "../support/delivery-specs.js";
import { hasGpg, makePgpParties } from "../support/gpg.js";
import { makeHome, stamped, until } from "../support/home.js";
import { addToken, caller } from "./api-support.js";
import { servePage, SETTINGS } from "./support.js";

vi.setConfig({ testTimeout: 180_000 });

const spec = (entity: string, rest = "") =>
  `entity: ${entity}\nmode: snapshot\nkey: [ID]\ndue: never\ncolumns: { ID: integer, V: text }\n${rest}\n`;
const extract = (feed: string, ...lines: string[]) => stamped(feed, "20261201", ["ID,V", ...lines]);
const zipped = (files: Record<string, string>) =>
  zipSync(Object.fromEntries(Object.entries(files).map(([name, text]) => [name, strToU8(text)])));
const control = (feed: string, data: string) =>
  `${feed}|20261201|${data.split("\n").length - 2}|${createHash("sha256").update(data).digest("hex")}\n`;
const md5 = (text: string) => createHash("md5").update(text).digest("hex");
const WITH_CONTROL = 'manifest: { name: "own-*.dat", sidecar: "{name}.ctl" }';

async function served(specs: Record<string, string>, entities: string, settings = SETTINGS) {
  const files = Object.entries(specs).map(([name, text]) => [`spec/${name}.yaml`, text]);
  const home = makeHome({ "gateway.yaml": settings, ...Object.fromEntries(files) });
  const token = addToken(home, "ours", "sender", entities);
  const { url } = await servePage(home);
  const other = (name: string, role: string, of?: string) => caller(url, addToken(home, name, role, of));
  return { home, ours: caller(url, token), other };
}

it("refuses another sender's entity, however the file names it, and shows nothing of it", async () => {
  const { home, ours, other } = await served(
    {
      own: spec("OWN", WITH_CONTROL),
      item: PARTS,
      hidden: spec("HIDDEN", 'manifest: { name: "hidden-{date}.csv" }'),
      ...{ rate: SUMMED, stop: BUNDLE.stop, call: BUNDLE.call },
      spark: FOLDERS.replace("ITEM", "SPARK"),
    },
    "OWN,ITEM,STOP",
  );
  const theirs = other("theirs", "sender", "HIDDEN");
  const original = extract("HIDDEN", "1,SECRET");
  const { id } = (await theirs.put("SECRET.txt", original)).body;
  const before = (await theirs.feeds()).body;
  expect(before).toMatchObject([{ feed: "HIDDEN", lastDate: "2026-12-01", quarantined: 0 }]);

  const next = stamped("HIDDEN", "20261202", ["ID,V", "1,b"]);
  const byName = {
    "hidden-20261202.csv": rows("1,b"),
    "HIDDEN-20261202.CSV.gz": gzipSync(strToU8(rows("1,b"))),
    "hidden-20261203.csv": extract("OWN", "1,a"),
    "net-20261201.zip": zipped(net("1,a")),
    "rate-20261201.csv.md5": md5(""),
    "dt=2026-12-01/part-1.csv": extract("OWN", "1,a"),
    "dt=2026-12-01/_SUCCESS": "",
  };
  for (const [name, content] of Object.entries(byName)) expect((await ours.put(name, content)).code, name).toBe(403);
  expect(home.gateway("files").json).toHaveLength(1);

  await ours.put("own-2.dat", rows("1,b"));
  const byContent = {
    "a.txt": next,
    "copy.txt": original,
    "unknown.txt": extract("NOBODY", "1,a"),
    "undated.txt": next.replace("20261202", "20261332"),
    "source.txt": extract("HIDDEN@X", "1,a"),
    "packed.gz": gzipSync(strToU8(next)),
    "packed.zip": zipped({ "hidden-20261202.csv": rows("1,b") }),
    "own-1.dat": next,
    "own-2.dat.ctl": control("HIDDEN", rows("1,b")),
    "item-20261202-1of1.csv": next,
  };
  const refusals = new Set<string>();
  ours.forget();
  for (const [name, content] of Object.entries(byContent)) {
    const { code, body } = await ours.put(name, content);
    expect(code, name).toBe(403);
    refusals.add(body.error.replace(name, ""));
  }
  // So an answer does not even tell an entity that exists from one that does not.
  expect(refusals.size).toBe(1);

  expect((await ours.put("nameless.csv", rows("1,a"))).body.problems).toMatchObject([
    { code: "manifest-missing", message: expect.stringContaining("OWN (named own-*.dat)") },
  ]);
  expect((await ours.file(id)).body).toEqual((await ours.file(999)).body);
  const all = home.gateway("files").json;
  const codes = await Promise.all(
    all.map(async (file) => [(await ours.file(file.id)).code, (await theirs.file(file.id)).code]),
  );
  expect(codes).toEqual(all.map((file) => (file.id === id ? [404, 200] : [200, 404])));
  expect((await ours.feeds()).body.map(({ feed }: any) => feed)).toEqual(["ITEM", "OWN", "STOP"]);
  expect(ours.heard()).not.toMatch(/HIDDEN|SECRET|RATE|CALL|SPARK|dt=/i);

  // Nor does an admin's retry let one through.
  home.gateway("retry", "--all");
  expect(home.gateway("files", "--status", "loaded").json).toMatchObject([{ id }]);
  expect(home.gateway("files", "--feed", "HIDDEN").json).toMatchObject([{ id }]);
  expect((await theirs.feeds()).body).toEqual(before);
  expect(home.exec(["show", `${all.find(({ file }) => file === "a.txt").id}`]).stdout).toMatch(
    /The token "ours" may send only OWN, ITEM, STOP, and this file is\s+for HIDDEN/,
  );
});

it("gives record values only to the token that sent them, and none that a lookup has read", async () => {
  const lookup = `maxRejects: 10
lookups: { parent: { entity: HIDDEN, on: { ID: ID } } }
derive: { CODE: { type: text, length: 2, from: "case when ID = 1 then parent.V end" }, THEIRS: { type: text, from: parent.V } }
checks: { same: { assert: "V = THEIRS" } }`;
  const { home, ours, other } = await served(
    { own: spec("OWN", lookup), hidden: spec("HIDDEN") },
    "OWN",
    `${SETTINGS}inboxes: [inbox, { path: third, entities: [HIDDEN] }]\n`,
  );
  home.write("third/stray.txt", extract("OWN", "1,SECRET"));
  const sent = (await ours.put("own.txt", extract("OWN", "1,a", "2,a", "3,a", "MINE,a"))).body;
  await until(() => home.gateway("files", "--status", "quarantined").json.length === 1);
  home.write("inbox/hidden.txt", extract("HIDDEN", "1,SECRET", "2,SECRET"));
  home.write("inbox/bare.txt", "SECRET|2009-07-01|7654321\nSECRET|2009-07-02|1\n");
  await until(
    () => home.gateway("files").json.filter(({ status }) => status !== "held" && status !== "arriving").length === 4,
  );

  const all = home.gateway("files").json;
  expect(JSON.stringify(all.find(({ id }) => id === sent.id).problems).match(/"message":"[^}]*SECRET/g)).toHaveLength(
    2,
  );
  expect((await ours.file(sent.id)).body.problems).toMatchObject([
    { code: "bad-value", line: 3, column: "CODE", value: null },
    { code: "check-failed", line: 4 },
    { code: "no-parent", line: 5, column: "ID" },
    { code: "bad-value", line: 6, column: "ID", value: "MINE" },
  ]);

  const [colleague, viewer, narrow] = [other("b", "sender", "OWN"), other("c", "viewer"), other("d", "viewer", "OWN")];
  for (const { id } of all) {
    expect((await viewer.file(id)).code).toBe(200);
    for (const each of [ours, colleague, narrow]) expect((await each.file(id)).code).toBe(id === sent.id ? 200 : 404);
  }
  expect([(await viewer.feeds()).body.length, (await narrow.feeds()).body.length]).toEqual([2, 1]);
  expect((await viewer.put("own.txt", extract("OWN", "1,a"))).code).toBe(403);
  expect(ours.heard()).not.toMatch(/SECRET|HIDDEN/);
  home.gateway("tokens", "revoke", "ours");
  const namesake = other("ours", "sender", "OWN");
  expect((await namesake.file(sent.id)).code).toBe(200);
  for (const each of [colleague, viewer, narrow, namesake]) expect(each.heard()).not.toMatch(/SECRET|MINE|7654321/);
});

it("holds the files of a delivery until all have been sent, in any order", async () => {
  const { home, ours } = await served(
    { own: spec("OWN", WITH_CONTROL), rate: SUMMED, item: PARTS, stop: BUNDLE.stop, call: BUNDLE.call },
    "OWN,RATE,ITEM,STOP,CALL",
  );
  /** The last loads them all. Each of the others waits for what the next one brings. */
  async function deliver(files: [name: string, content: string, lack?: string][]) {
    const ids = [];
    for (const [name, content, lack] of files) {
      const { body } = await ours.put(name, content);
      expect(body, name).toMatchObject(lack ? { status: "held", reason: expect.stringContaining(lack) } : {});
      ids.push(body.id);
    }
    return Promise.all(ids.map(async (id) => (await ours.file(id)).body.status));
  }
  const data = rows("1,a");
  expect(
    await deliver([
      ["own-1.dat", rows("1,wrong"), "the control file own-1.dat.ctl"],
      ["own-1.dat", data, "the control file own-1.dat.ctl"],
      ["own-1.dat.ctl", control("OWN", data)],
      ["own-1.dat.ctl", control("OWN", data), "the data file own-1.dat"],
      ["own-1.dat", data],
    ]),
  ).toEqual(["replaced", "loaded", "loaded", "duplicate", "duplicate"]);
  // A new feed does not begin with a later date while an earlier one is half sent.
  expect(
    await deliver([
      ["rate-20261201.csv", data, "the checksum file rate-20261201.csv.md5"],
      ["rate-20261202.csv.md5", md5(data), "the data that rate-20261202.csv.md5 stands for"],
      ["rate-20261202.csv", data],
      ["rate-20261201.csv.md5", md5(data)],
    ]),
  ).toEqual(["loaded", "loaded", "loaded", "loaded"]);
  const [one, two, three] = [1, 2, 3].map((number) => Object.entries(part(number, 3))[0]!);
  expect(await deliver([[...three!, "parts 1, 2 of 3"], [...one!, "part 2 of 3"], two!])).toEqual(
    Array(3).fill("loaded"),
  );
  expect(home.query("select count(*) as n from imp.item")).toEqual([{ n: 3 }]);

  expect((await ours.put("net-20261201.zip", zipped(net("x,a")))).body).toMatchObject({
    ...{ entity: "CALL", status: "quarantined", problems: [{ code: "bad-value", value: "x" }] },
    shares: [{ entity: "CALL" }, { entity: "STOP", problems: [{ code: "other-share" }] }],
  });
  const mended = (await ours.put("net-20261201.zip", zipped(net("1,a")))).body;
  expect(mended).toMatchObject({ status: "loaded", shares: [{ status: "loaded" }, { status: "loaded" }] });

  // The advice on a file that waits is to hand the rest in.
  const { id } = (await ours.put("own-2.dat", data)).body;
  expect(home.exec(["show", `${id}`]).stdout).toContain("gateway load FILE");
  home.gateway("load", home.write("own-2.dat.ctl", control("OWN", data).replace("20261201", "20261202")));
  expect((await ours.file(id)).body.status).toBe("loaded");
  expect(home.gateway("reconcile").status).toBe(0);
});

it("waits out the stall where no name says how many parts there are, so an early marker loses none", async () => {
  const { home, ours } = await served({ item: FOLDERS }, "ITEM", SETTINGS.replace("stall: 0s", "stall: 1h"));
  expect((await ours.put("part-1.csv", extract("ITEM", "1,a"))).body.error).toContain("comes in a folder");
  const { id } = (await ours.put("dt=2026-12-01/_SUCCESS", "")).body;
  for (const [at, name] of ["dt=2026-12-01/part-1.csv", "dt%3D2026-12-01%2Fpart-2.csv"].entries()) {
    const { body } = await ours.put(name, rows(`${at},a`));
    expect(body).toMatchObject({ status: "held", reason: expect.stringContaining("any more parts") });
  }
  home.write("gateway.yaml", SETTINGS);
  await until(async () => (await ours.file(id)).body.status === "loaded");
  expect((await ours.file(id)).body.counts.inserted).toBe(2);
});

describe.skipIf(!hasGpg)("with PGP", () => {
  const { makePgpHome, sealed } = makePgpParties();

  it("loads a sender's own file, and never tells what another's holds", async () => {
    const home = makePgpHome({
      "gateway.yaml": "web: { port: 0 }\npgp: { keys: [us] }\n",
      "spec/own.yaml": spec("OWN", 'manifest: { name: "own-{date}.csv" }'),
      "spec/signed.yaml": spec("SIGNED", 'signedBy: vendor\nmanifest: { name: "signed-{date}.csv" }'),
      "spec/paired.yaml": spec("PAIRED", WITH_CONTROL),
      "spec/hidden.yaml": spec("HIDDEN", 'manifest: { name: "hidden-{date}.csv" }'),
    });
    const token = addToken(home, "ours", "sender", "OWN,SIGNED,PAIRED");
    const ours = caller((await servePage(home)).url, token);
    const theirs = (content: string) => sealed(content, { by: "stranger" });

    expect((await ours.put("hidden-20261201.csv.pgp", theirs(rows("1,SECRET")))).code).toBe(403);
    expect((await ours.put("own-20261201.csv.pgp", theirs(extract("HIDDEN", "1,SECRET")))).code).toBe(403);
    for (const name of ["own-20261201.csv.pgp", "signed-20261201.csv.pgp"])
      for (const content of [rows("SECRET,a"), "SECRET,SECRET2\n1,a\n"])
        expect((await ours.put(name, theirs(content))).body.status).toBe("quarantined");
    expect(JSON.stringify(home.gateway("files", "--feed", "OWN").json)).toContain("SECRET");
    expect(ours.heard()).not.toMatch(/SECRET|HIDDEN/);

    const signed = await ours.put("signed-20261201.csv.pgp", sealed(rows("MINE,a")));
    expect(signed.body.problems).toMatchObject([{ code: "bad-value", value: "MINE" }]);
    expect((await ours.put("signed-20261201.csv.pgp", sealed(rows("1,a")))).body.status).toBe("loaded");
    expect((await ours.put("own-1.dat.pgp", sealed(rows("1,a")))).body.status).toBe("held");
    expect((await ours.put("own-1.dat.ctl", control("PAIRED", rows("1,a")))).body.status).toBe("loaded");
    expect(
      (await ours.put("own-2.dat.pgp", sealed(stamped("PAIRED", "20261202", ["ID,V", "1,a"])))).body,
    ).toMatchObject({
      status: "held",
      reason: expect.stringContaining("the control file"),
    });
  });
});
