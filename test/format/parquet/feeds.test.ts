import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { makeHome, statuses } from "../../support/home.js";
import { addUser, servePage, SETTINGS, signedIn, wordsOf } from "../../web/support.js";
import { type Column, integers, parquetOf, text } from "./support.js";

const SPEC = `entity: PET
mode: delta
key: [ID]
due: never
maxRejects: 2
delimiter: ";"
decimalMark: ","
manifest: { name: "pets-{date:yyyyMMdd}.parquet" }
columns:
  ID: integer
  NAME: { type: text, length: 5 }
  WEIGHT: { type: decimal, scale: 2 }
  BORN: { type: date, format: dd/MM/yyyy }
`;

function pets(...names: string[]): Buffer {
  const each = (type: Omit<Column, "data">, value: unknown): Column => ({ ...type, data: names.map(() => value) });
  return parquetOf({
    ID: integers(...names.map((_, at) => at + 1)),
    NAME: text(...names),
    WEIGHT: each({ type: "DOUBLE" }, 1.25),
    BORN: each({ type: "INT32", converted_type: "DATE" }, 19_724),
  });
}

const pet = (id: number, name: string) => ({ id, name, weight: 1.25, born: "2024-01-02" });
const PETS = "select id, name, weight, born from ods.pet order by id";

test("a file waits for its footer and no longer, and then goes through rejects, repairs and audits", () => {
  const home = makeHome({ "spec/pet.yaml": SPEC });
  const first = pets("Rex", "Bartholomew", "Tom");
  home.write("inbox/pets-20240101.parquet", first.subarray(0, -20));
  expect(home.gateway("run").json).toMatchObject([{ status: "arriving" }]);
  home.write("inbox/pets-20240101.parquet", first);
  expect(home.gateway("check", "inbox/pets-20240101.parquet").json).toMatchObject([{ status: "valid" }]);
  expect(home.gateway("run").json).toMatchObject([
    { status: "loaded", counts: { inserted: 2, rejected: 1 }, problems: [{ line: 2, column: "NAME" }] },
  ]);

  const rejects = home.exec(["rejects", "1"]).stdout;
  expect(rejects).toBe("ID;NAME;WEIGHT;BORN\n2;Bartholomew;1,25;02/01/2024\n");
  expect(home.gateway("rejects", "1", "-o", "mend.xlsx").status).toBe(0);
  home.write("mend.txt", rejects.replace("Bartholomew", "Bart"));
  home.gateway("stamp", "mend.txt", "--entity", "PET", "--date", "2024-01-02", "-o", "inbox/mended.txt");
  expect(statuses(home.gateway("run"))).toEqual({ "mended.txt": "loaded" });
  expect(home.query(PETS)).toEqual([pet(1, "Rex"), pet(2, "Bart"), pet(3, "Tom")]);

  home.write("inbox/pets-20240101.parquet", first);
  expect(home.gateway("run").json).toMatchObject([{ status: "duplicate" }]);
  home.write("inbox/pets-20240101.parquet", pets("Max"));
  const [{ id }] = home.gateway("run").json;
  for (const command of [
    ["replace", String(id), "--yes"],
    ["rebuild", "PET", "--yes"],
    ["reconcile"],
    ["report", "-o", "audit.xlsx"],
  ])
    expect(home.gateway(...command), command[0]).toMatchObject({ status: 0 });
  expect(home.query(PETS)).toEqual([pet(1, "Max"), pet(2, "Bart")]);
});

test("a control file's count, hash and total are held to", () => {
  const home = makeHome({ "spec/pet.yaml": SPEC.replace('.parquet"', '.parquet", sidecar: "{name}.ctl"') });
  const bytes = pets("Rex", "Tom");
  const path = home.write("pets-20240101.parquet", bytes);
  const codesUnder = (line: string) => {
    home.write("pets-20240101.parquet.ctl", `PET|20240101|${line}\n`);
    return home.gateway("check", path).json[0].problems.map(({ code }: any) => code);
  };
  expect(codesUnder(`2|${createHash("sha256").update(bytes).digest("hex")}`)).toEqual([]);
  expect(codesUnder("2|sum:WEIGHT=2.5")).toEqual([]);
  expect(codesUnder("2|sum:WEIGHT=2.6")).toEqual(["hash-mismatch"]);
  expect(codesUnder(`2|${"0".repeat(64)}`)).toEqual(["hash-mismatch"]);
  expect(codesUnder("3")).toEqual(["count-mismatch"]);
});

test("a file that nothing identifies says so, and loads once it is stamped, as a download is", () => {
  const home = makeHome({ "spec/pet.yaml": SPEC });
  home.write("inbox/latest", pets("Rex"));
  expect(home.gateway("run").json).toMatchObject([
    { status: "quarantined", problems: [{ code: "manifest-missing", message: expect.stringContaining("is Parquet") }] },
  ]);
  home.write("latest", pets("Rex"));
  const stamp = (path: string) =>
    home.gateway("stamp", path, "--entity", "PET", "--date", "2024-01-01", "-o", "inbox/stamped");
  expect(stamp("latest").status).toBe(0);
  expect(readFileSync(home.path("inbox/stamped"), "latin1")).toMatch(/^PET\|20240101\|1\|\w{16}\nPAR1/);
  expect(stamp("inbox/stamped").stderr).toContain("has a manifest already");
  expect(statuses(home.gateway("run"))).toEqual({ stamped: "loaded" });
  expect(home.query(PETS)).toEqual([pet(1, "Rex")]);
});

test("the page shows a bad row under the file's column names", async () => {
  const home = makeHome({ "gateway.yaml": SETTINGS, "spec/pet.yaml": SPEC.replace("maxRejects: 2", "") });
  home.gateway("load", home.write("pets-20240101.parquet", pets("Rex", "Bartholomew")));
  addUser(home, "admin");
  const admin = await signedIn((await servePage(home)).url, "admin");
  expect(wordsOf((await admin.get("/files/1")).text)).toContain("ID NAME WEIGHT BORN 2 2 Bartholomew 1.25 2024-01-02");
});

test("a file may be dated by a column", () => {
  const home = makeHome({
    "spec/pet.yaml": SPEC.replace(/manifest: .*/, "manifest: { name: pets.parquet, date: { column: BORN } }"),
  });
  expect(home.gateway("load", home.write("pets.parquet", pets("Rex"))).json).toMatchObject([
    { status: "loaded", date: "2024-01-02" },
  ]);
});

test("Spark's parts load as one delivery, unless they would need reading in two ways", () => {
  const manifest = 'manifest: { name: "dt={date:yyyy-MM-dd}/part-{part}-of-{parts}.parquet" }';
  const home = makeHome({ "spec/pet.yaml": SPEC.replace(/manifest: .*/, manifest) });
  const last = (WEIGHT: Column) =>
    parquetOf({
      BORN: { type: "INT32", converted_type: "DATE", data: [19_724] },
      WEIGHT,
      NAME: text("Tom"),
      ID: integers(2),
    });
  for (const [date, weight] of [
    ["01", { type: "DOUBLE", data: [1.25] }],
    ["02", text("1.250")],
  ] as [string, Column][]) {
    home.write(`inbox/dt=2024-01-${date}/part-1-of-2.parquet`, pets("Rex"));
    home.write(`inbox/dt=2024-01-${date}/part-2-of-2.parquet`, last(weight));
  }
  expect(home.gateway("run").json).toMatchObject([
    { status: "loaded" },
    { status: "quarantined", problems: [{ code: "columns-mismatch", column: "WEIGHT" }] },
  ]);
  expect(home.query(PETS)).toEqual([pet(1, "Rex"), pet(2, "Tom")]);
});

test("an inferred spec has the file's own types, and loads it", () => {
  const home = makeHome({});
  const path = home.write(
    "inbox/visits-20240101.snappy.parquet",
    parquetOf({
      id: { type: "INT64", converted_type: "UINT_64", data: [2n ** 64n - 1n, 1n] },
      zip: text("12345", "54321"),
      fee: { type: "INT64", converted_type: "DECIMAL", precision: 18, scale: 4, data: [10_000n, null] },
      level: { type: "FLOAT", data: [0.1, -Infinity] },
      at: {
        type: "INT64",
        logical_type: { type: "TIMESTAMP", unit: "NANOS", isAdjustedToUTC: true },
        data: [1001n, 0n],
      },
      span: { type: "FIXED_LEN_BYTE_ARRAY", type_length: 12, converted_type: "INTERVAL", data: [null, null] },
    }),
  );
  const spec = home.exec(["spec", "infer", path]).stdout;
  expect(spec).toContain('"span" is of the type INTERVAL');
  expect(spec).not.toContain("stall");
  home.write("spec/visits.yaml", spec);
  expect(home.gateway("run").json).toMatchObject([{ entity: "VISITS", status: "loaded" }]);
  expect(home.query('select id, zip, fee, level, "at" from ods.visits order by _line')).toEqual([
    { id: "18446744073709551615", zip: "12345", fee: 1, level: 0.1, at: "1970-01-01 00:00:00.000001" },
    { id: 1, zip: "54321", fee: null, level: null, at: "1970-01-01 00:00:00" },
  ]);
});
