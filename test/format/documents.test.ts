// JSON and XML through the built command.
import { readFileSync } from "node:fs";
import { strToU8, zipSync } from "fflate";
import { describe, expect, test } from "vitest";
import { makeHome, statuses } from "../support/home.js";

type Pet = [id: number, name: string, weight: string];

const object = ([id, name, weight]: Pet) => JSON.stringify({ id, name, size: { weight } });
const element = ([id, name, weight]: Pet) => `<pet id="${id}"><name>${name}</name><size weight="${weight}"/></pet>`;
const FORMS = {
  "JSON Lines": {
    settings: "format: json",
    path: "size.weight",
    write: (pets: Pet[]) => pets.map((pet) => `${object(pet)}\n`).join(""),
    place: "line 2, WEIGHT: ",
  },
  JSON: {
    settings: "format: json\nrecords: { path: data.pets }",
    path: "size.weight",
    write: (pets: Pet[]) => `{"data":{"pets":[${pets.map(object).join()}]}}`,
    place: "WEIGHT: Record 2 of data.pets, on line 1: ",
  },
  XML: {
    settings: "format: xml\nrecords: { path: pets/pet }",
    path: "size/@weight",
    write: (pets: Pet[]) => `<pets>${pets.map(element).join("")}</pets>`,
    place: "WEIGHT: Record 2 of pets/pet, on line 1: ",
  },
};

const REX: Pet = [1, "Rex, Jr", "12.50"];
const TOM: Pet = [2, "Tom", "heavy"];
const BO: Pet = [3, "Bo", "0.25"];
const CURRENT = "select id, name, weight from ods.pet order by id";
const row = ([id, name, weight]: Pet) => ({ id, name, weight: Number(weight) });
const rowsOf = (found: any[]) => found.map(({ id, name, weight }) => row([Number(id), name, weight]));

describe.each(Object.entries(FORMS))("%s", (form, { settings, path, write, place }) => {
  const spec = (more = "") => `entity: PET\nmode: delta\nkey: [ID]\ndue: never\n${settings}\n${more}
manifest: { name: "pets-{date:yyyyMMdd}.*" }
columns: { ID: integer, NAME: text, WEIGHT: { type: decimal, scale: 2, path: ${path} } }\n`;
  const petHome = (more?: string) => makeHome({ "spec/pet.yaml": spec(more) });

  test("a bad value is placed in the check and the report, and a mended spec loads the rest", () => {
    const home = petHome();
    const file = home.write("pets-20261201.txt", write([REX, TOM, BO]));
    expect(home.exec(["check", file]).stdout).toContain(`${place}"heavy" is not a number`);
    const [{ id, status, problems }] = home.gateway("load", file).json;
    expect({ status, problems }).toMatchObject({ status: "quarantined", problems: [{ code: "bad-value", line: 2 }] });
    expect(home.exec(["show", `${id}`]).stdout).toMatch(/ID \| NAME \| WEIGHT\n +2 +\| Tom +\| heavy\n +\^{5}/);
    home.write("spec/pet.yaml", spec("maxRejects: 1"));
    expect(home.gateway("retry", `${id}`).status).toBe(0);
    expect(rowsOf(home.query(CURRENT))).toEqual([row(REX), row(BO)]);
  });

  test("rejected rows are mended and sent, a zip replaces a file, and all of it reconciles", () => {
    const home = petHome("maxRejects: 1");
    const [{ id }] = home.gateway("load", home.write("pets-20261201.txt", write([REX, TOM, BO]))).json;
    expect(home.gateway("rejects", `${id}`, "-o", home.path("rejects.xlsx")).status).toBe(0);
    home.gateway("rejects", `${id}`, "-o", home.path("rejects.txt"));
    const rejects = readFileSync(home.path("rejects.txt"), "utf8");
    expect(rejects).toBe(form === "JSON Lines" ? write([TOM]) : "ID,NAME,WEIGHT\n2,Tom,heavy\n");
    home.gateway("load", home.write("pets-20261202.txt", rejects.replace("heavy", "4")));

    const zip = zipSync({ "pets.txt": strToU8(write([[1, "Rex", "13"], BO])) });
    const [late] = home.gateway("load", home.write("pets-20261201.zip", zip)).json;
    expect(home.gateway("replace", `${late.id}`, "--reason", "corrected", "--yes").status).toBe(0);
    expect(rowsOf(home.query(CURRENT))).toEqual([row([1, "Rex", "13"]), row([2, "Tom", "4"]), row(BO)]);
    expect(home.gateway("reconcile").status).toBe(0);
  });

  test("a stamped file loads, and its export loads back under the same spec", () => {
    const [home, other] = [petHome(), petHome()];
    const plain = home.write("plain", write([REX, BO]));
    const stamp = ["stamp", plain, "--entity", "PET", "--date", "2026-12-01", "-o", home.path("inbox/stamped")];
    expect(home.gateway(...stamp).stderr).toBe("");
    expect(home.gateway("run").json).toMatchObject([{ status: "loaded", counts: { received: 2 } }]);
    home.gateway("export", "PET", "-o", other.path("inbox/export.txt"));
    other.gateway("run");
    expect(rowsOf(other.query(CURRENT))).toEqual([row(REX), row(BO)]);
  });

  test("in an inbox, a cut file is still arriving, and a closed document does not wait", () => {
    const home = petHome("maxRejects: 100%");
    home.write("gateway.yaml", "inboxes: [{ path: inbox, settle: 0s, stall: 1h }]\n");
    const whole = write([REX, BO]);
    home.write("inbox/pets-20261201.txt", whole.slice(0, -4));
    expect(statuses(home.gateway("run"))).toEqual({ "pets-20261201.txt": "arriving" });
    const [cut] = home.gateway("check", home.path("inbox/pets-20261201.txt")).json;
    expect(cut.problems).toMatchObject([{ code: "row-shape", message: expect.stringContaining("cut short") }]);
    home.write("inbox/pets-20261201.txt", whole);
    home.gateway("run");
    // Nothing in JSON Lines shows that no line is missing.
    expect(home.gateway("files").json).toMatchObject([{ status: form === "JSON Lines" ? "arriving" : "loaded" }]);
  });
});

test("a required column may be absent from files before its since", () => {
  const home = makeHome({
    "spec/pet.yaml": `entity: PET\nmode: append\nformat: json\nmanifest: { name: "{date:yyyyMMdd}.json" }
columns: { ID: integer, NAME: { type: text, required: true, since: 2026-12-02 } }`,
  });
  const files = ["20261201.json", "20261202.json"].map((name) => home.write(name, '[{"ID":1}]'));
  expect(statuses(home.gateway("check", ...files))).toEqual({ "20261201.json": "valid", "20261202.json": "invalid" });
});

test("a document may give its own date, and one with a wrong path says so", () => {
  const spec = (path: string) => `entity: FX\nmode: append\nformat: xml\nrecords: { path: ${path} }
manifest: { name: rates.xml, date: { column: DAY } }\ncolumns: { DAY: { type: date, path: ../@time }, RATE: text }`;
  const home = makeHome({ "spec/fx.yaml": spec("Cube/Cube/Rate") });
  const file = home.write("rates.xml", '<Cube><Cube time="2026-12-01"><Cube rate="1"/><Cube rate="2"/></Cube></Cube>');
  expect(home.gateway("check", file).json[0].problems[0].message).toContain('path: "Cube/Cube/Cube"');
  home.write("spec/fx.yaml", spec("Cube/Cube/Cube"));
  expect(home.gateway("load", file).json).toMatchObject([{ status: "loaded", date: "2026-12-01" }]);
});

test("two entities share a document, and load together or not at all", () => {
  const spec = (entity: string) => `entity: ${entity}\nmode: append\nformat: xml\nrecords: { path: Stmt/${entity} }
manifest: { name: "{date:yyyyMMdd}.xml" }\ncolumns: { IBAN: { type: text, path: ../IBAN }, Amt: integer }`;
  const home = makeHome({ "spec/bal.yaml": spec("Bal"), "spec/ntry.yaml": spec("Ntry") });
  const statement = (amount: string) =>
    `<Stmt><IBAN>GB1</IBAN><Bal><Amt>5</Amt></Bal><Ntry><Amt>2</Amt></Ntry><Ntry><Amt>${amount}</Amt></Ntry></Stmt>`;
  const load = (amount: string) => home.gateway("load", home.write("20261201.xml", statement(amount))).json;
  expect(load("x")).toMatchObject([{ status: "quarantined" }, { status: "quarantined" }]);
  load("3");
  const amounts = (table: string) =>
    home.query(`select iban || amt as a from ods.${table} order by 1`).map(({ a }) => a);
  expect([amounts("bal"), amounts("ntry")]).toEqual([["GB15"], ["GB12", "GB13"]]);
});

test("an export as JSON Lines loads back under a spec with paths", () => {
  const { settings, write } = FORMS.JSON;
  const spec = `entity: PET\nmode: delta\nkey: [ID]\n${settings}\nextraColumns: ignore\nid: PET_ID
manifest: { name: "pets*.jsonl", sidecar: "{name}.ctl" }
columns: { ID: integer, NAME: text, WEIGHT: { type: decimal, scale: 2, path: size.weight } }\n`;
  const [home, other] = [makeHome({ "spec/pet.yaml": spec }), makeHome({ "spec/pet.yaml": spec })];
  home.gateway("load", home.write("sent", `PET|20261201|2\n${write([REX, BO])}`));
  home.gateway("export", "PET", "-o", other.path("inbox/pets.jsonl"));
  other.gateway("run");
  expect(rowsOf(other.query(CURRENT))).toEqual([row(REX), row(BO)]);
});
