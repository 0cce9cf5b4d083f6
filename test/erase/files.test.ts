// A file is erased as records, so that must work in every format and for every kind of delivery.
import { createHash, createHmac } from "node:crypto";
import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { strToU8, zipSync } from "fflate";
import { describe, expect, it } from "vitest";
import { parquetOf, text as textColumn } from "../format/parquet/support.js";
import { book } from "../format/workbook/support.js";
import { hasGpg, makePgpParties } from "../support/gpg.js";
import { makeHome, stamped, type TestHome } from "../support/home.js";
import { holding, succeed, WHY } from "./support.js";

type Row = [id: string, name: string];
const ROWS: Row[] = [
  ["A", "Ada"],
  ["B", "SECRET"],
  ["C", "Cy"],
];
const lines = (all: string[]) => `${all.join("\n")}\n`;
const csv = (rows: Row[]) => lines(["ID,NAME", ...rows.map((row) => row.join())]);
const fixed = ROWS.map(([id, name]) => id.padEnd(2) + name.padEnd(6));
const objects = ROWS.map(([ID, NAME]) => ({ ID, NAME: NAME.replace("Cy", 'C|"y\n') }));

const COLUMNS = "columns: { ID: text, NAME: { type: text, personal: true } }";
const PLACED =
  "columns: { ID: { type: text, width: 2 }, NAME: { type: text, width: 6, personal: true } }\nheader: false";
const specOf = (more = COLUMNS, manifest = 'name: "p-{date}.*"', entity = "P") =>
  `entity: ${entity}\nmode: delta\nkey: [ID]\ndue: never\nmanifest: { ${manifest} }\n${more}\n`;

function send(home: TestHome, files: Record<string, string | Uint8Array>) {
  return home.gateway("load", ...Object.entries(files).map(([name, bytes]) => home.write(`../${name}`, bytes)));
}

const rowsOf = (home: TestHome, table = "p") => home.query(`select id, name, _line from ods.${table} order by id`);

/** Erases B, and holds a rebuild to the same rows and lines. */
function expectErased(home: TestHome): void {
  const expected = rowsOf(home).map((row) => (row.id === "B" ? { ...row, name: null } : row));
  expect(holding(home)).not.toEqual([]);
  succeed(home, "erase", "P", "B", ...WHY);
  expect(holding(home)).toEqual([]);
  expect(rowsOf(home)).toEqual(expected);
  expect(succeed(home, "reconcile").json).toMatchObject(Array(home.list("spec").length).fill({ unchecked: [] }));
  succeed(home, "rebuild", "P", "--yes");
  expect(rowsOf(home)).toEqual(expected);
}

const FORMATS: [string, string | Uint8Array, more?: string, manifest?: string][] = [
  ["gzip", gzipSync(csv(ROWS))],
  ["titles and blank lines", `People\n\n${csv(ROWS).replace("B,", "\n\nB,")}`],
  ["escaped", csv(ROWS).replaceAll(",", "~|~"), `${COLUMNS}\ndelimiter: "~|~"\nescape: '\\'`],
  ["fixed width", lines(fixed), PLACED],
  ["no line ends", fixed.join(""), `${PLACED}\nrecordLength: 8`],
  ["a workbook", book([["ID", "NAME"], ...ROWS])],
  ["JSON on one line", JSON.stringify(objects), `${COLUMNS}\nformat: json`],
  [
    "XML",
    lines(["<all>", ...ROWS.map(([id, name]) => `<p ID="${id}">\n<NAME>${name}</NAME></p>`), "</all>"]),
    `${COLUMNS}\nformat: xml\nrecords: { path: all/p }`,
  ],
  ["Parquet", parquetOf({ ID: textColumn("A", "B", "C"), NAME: textColumn("Ada", "SECRET", "Cy") })],
  [
    "record types",
    lines(["H|20260301", "S|North", ...ROWS.map((row) => `D|${row.join("|")}`), "T|3"]),
    `columns: { SHOP: { type: text, group: shop, field: 2 }, ID: { type: text, field: 2 }, NAME: { type: text, personal: true } }
header: false\nrecords: { take: "D|*", groups: { shop: "S|*" } }`,
    'name: "p-{date}.*", header: "H|{date}", trailer: "T|{count}"',
  ],
  ["a converted file", csv(ROWS).replaceAll(",", "#"), `${COLUMNS}\nconvert: commas`],
];

it.each(FORMATS)("rewrites %s, and knows its resend", (_, bytes, more, manifest) => {
  const converters = 'converters: { commas: [tr, "#", ","] }\n';
  const home = makeHome({ "spec/p.yaml": specOf(more, manifest), "gateway.yaml": converters });
  expect(send(home, { "p-20260301.dat": bytes }).json).toMatchObject([{ status: "loaded" }]);
  expectErased(home);
  expect(send(home, { "p-20260301.dat": bytes }).json).toMatchObject([{ status: "duplicate" }]);
  expect(holding(home)).toEqual([]);
});

it("rewrites parts with their checksums, and lets a corrected part join them", () => {
  const home = makeHome({
    "spec/p.yaml": specOf(COLUMNS, 'name: "p-{date}-{part}of{parts}.csv", checksum: "{name}.md5"'),
  });
  const part = (n: number, rows: Row[]) => ({
    [`p-20260301-${n}of2.csv`]: csv(rows),
    [`p-20260301-${n}of2.csv.md5`]: createHash("md5").update(csv(rows)).digest("hex"),
  });
  send(home, { ...part(1, ROWS.slice(0, 2)), ...part(2, ROWS.slice(2)) });
  expectErased(home);
  succeed(home, "replace", String(send(home, part(2, [["C", "Cyd"]])).json[0].id), "--yes");
  expect(rowsOf(home).map(({ name }) => name)).toEqual(["Ada", null, "Cyd"]);
});

it("rewrites a file with a control file", () => {
  const home = makeHome({ "spec/p.yaml": specOf(COLUMNS, 'name: "p-{date}.csv", sidecar: "{name}.ctl"') });
  home.write("inbox/p-20260301.csv", csv(ROWS));
  home.write("inbox/p-20260301.csv.ctl", `P|20260301|3|${createHash("sha256").update(csv(ROWS)).digest("hex")}\n`);
  succeed(home, "run");
  expectErased(home);
});

it("rewrites every share of a shared file, loaded or waiting", () => {
  const home = makeHome({
    "spec/p.yaml": specOf(`${COLUMNS}\nmember: p.csv`),
    "spec/q.yaml": specOf("columns: { ID: text, NAME: text }\nmember: q.csv", undefined, "Q"),
  });
  const zip = zipSync({ "p.csv": strToU8(csv(ROWS)), "q.csv": strToU8(csv([["B", "Bolt"]])) });
  send(home, { "p-20260302.zip": zip, "p-20260304.zip": zip });
  expectErased(home);
  send(home, { "p-20260303.zip": zip });
  expect(home.gateway("files").json.map(({ status }) => status)).toEqual(Array(6).fill("loaded"));
  expect(holding(home)).toEqual([]);
  succeed(home, "rebuild", "Q", "--yes");
  expect(rowsOf(home, "q")).toMatchObject([{ name: "Bolt" }]);
});

it("takes the values out of mends, and of what they took the place of, and can be mended afterwards", () => {
  const columns = COLUMNS.replace("personal: true", "personal: true, length: 8");
  const home = makeHome({ "spec/p.yaml": specOf(`${columns}\nmaxRejects: 1`) });
  const mend = (...words: string[]) =>
    succeed(home, "mend", ...words, ...WHY).json.find((f) => f.status === "loaded").id;
  const copy = (rows: Row[]) => home.write("../copy", csv(rows));
  send(home, { "p-20260301.csv": "ID,NAME\nA,Ada\nB,SECRET at length\nC,Far too long\n" });
  let id = mend("1", copy([ROWS[0]!, ["B", "SECRET too long"], ROWS[2]!]));
  id = mend(String(id), copy([["B", "SECRET 1"]]));
  id = mend(String(id), "--set", "gateway-mended/2-copy:2:NAME=SECRET 2");
  expectErased(home);
  expect(home.exec(["show", String(id)]).stdout).toContain("CORRECTIONS");
  mend(String(id), "--set", "p-20260301.csv:2:NAME=Adah");
  expect(rowsOf(home).map(({ name }) => name)).toEqual(["Adah", null, "Cy"]);
  expect(holding(home)).toEqual([]);
});

it("finds a key that only a mend's original has, and leaves a mended file without it alone", () => {
  const home = makeHome({ "spec/p.yaml": specOf() });
  send(home, { "p-20260301.csv": csv(ROWS), "p-20260302.csv": csv([["A", "Ada"]]) });
  succeed(home, "mend", "2", "--set", "2:NAME=Adah", ...WHY);
  send(home, { "p-20260303.csv": `${csv(ROWS)}D\n` });
  succeed(home, "mend", "4", home.write("../copy", csv([["A", "Adah"]])), ...WHY);
  expectErased(home);
  expect(holding(home, '"was":"Ada"').length + holding(home, '"was": "Ada"').length).toBe(1);
});

describe.skipIf(!hasGpg)("a PGP file", () => {
  const { makePgpHome, sealed } = makePgpParties();

  it("goes with what it was decrypted to, and its signed feed still replays", () => {
    const home = makePgpHome({ "spec/p.yaml": specOf(`${COLUMNS}\nsignedBy: vendor`) });
    const bytes = sealed(csv(ROWS));
    expect(send(home, { "p-20260301.csv.pgp": bytes }).json).toMatchObject([{ status: "loaded" }]);
    expectErased(home);
    expect(home.list("archive").filter((path) => readFileSync(home.path(path)).equals(bytes))).toEqual([]);
  });
});

it("replays a signed feed's copy, but neither a forged file nor a copy that was changed", () => {
  const home = makeHome({
    "spec/p.yaml": `entity: P\nmode: delta\nkey: [ID]\ndue: never\nsignedBy: vendor\n${COLUMNS}\n`,
  });
  const key = "a shared secret of a good length";
  expect(home.exec(["creds", "set", "vendor"], { input: key }).status).toBe(0);
  const signed = (date: string, by: string) => {
    const hmac = createHmac("sha256", by).update(`P|${date}|3\n${csv(ROWS)}`);
    return `P|${date}|3|hmac:${hmac.digest("hex")}\n${csv(ROWS)}`;
  };
  const { json } = send(home, { good: signed("20260301", key), forged: signed("20260302", "other") });
  expect(json.map(({ status }) => status)).toEqual(["loaded", "quarantined"]);
  expectErased(home);
  expect(home.gateway("retry", "2").json).toMatchObject([
    { status: "quarantined", problems: [{ code: "hash-mismatch" }] },
  ]);

  const copy = home.list("archive").find((path) => path.endsWith(".files/good"))!;
  home.write(copy, readFileSync(home.path(copy), "utf8").replace("Ada", "Eve"));
  expect(home.gateway("rebuild", "P", "--yes").stderr).toContain("is no longer the file that was loaded");
});

it("leaves a later file as it came until it is proved or given up, and lets a new column's file load", () => {
  const spec = `entity: P\nmode: delta\nkey: [ID]\ndue: never\n${COLUMNS}\n`;
  const home = makeHome({ "spec/p.yaml": spec });
  send(home, { wide: stamped("P", "20260301", ["ID,NAME,AGE", "A,Ada,3", "B,SECRET,4"]) });
  succeed(home, "erase", "P", "B", ...WHY);
  expect(holding(home)).toEqual([]);
  expect(home.gateway("retry", "1").json[0].problems).toMatchObject([{ code: "columns-mismatch" }]);
  home.write("spec/p.yaml", spec.replace("ID: text", "ID: text, AGE: integer"));
  succeed(home, "retry", "1");
  expect(home.query("select age from ods.p order by id")).toEqual([{ age: 3 }, { age: null }]);

  send(home, { cut: stamped("P", "20260302", ["ID,NAME,AGE", "B,SECRET,4", "C,Cy,5"]).slice(0, -7) });
  expect(holding(home)).toEqual(["quarantine/2-cut"]);
  succeed(home, "discard", "2");
  expect(holding(home)).toEqual([]);
});

it("writes a receipt again that quoted the values, and still gives the other rejected rows", () => {
  const columns = COLUMNS.replace("personal: true", "personal: true, length: 3");
  const home = makeHome({
    "spec/p.yaml": specOf(`${columns}\nmaxRejects: 2`),
    "gateway.yaml": "inboxes: [{ path: inbox, receipts: inbox/receipts }]\nsettle: 0s\nstall: 0s\n",
    "inbox/p-20260301.csv": csv([...ROWS, ["D", "Dorothy"]]),
  });
  home.gateway("run");
  expect(holding(home).join()).toContain("receipt.json");
  expectErased(home);
  expect(home.exec(["rejects", "1"]).stdout).toMatch(/^D.Dorothy$/m);
});
