import { describe, expect, it } from "vitest";
import { petSpec, read } from "./reading.js";
import { book } from "./workbook/support.js";

const named = (settings: string, columns?: string, manifest = "") => ({
  name: "pets-20260302.txt",
  spec: petSpec(`${settings}\nmanifest: { name: "pets-{date}.txt", ${manifest} }`, columns),
});
const text = (...lines: string[]) => lines.map((line) => `${line}\n`).join("");

describe("records.skip", () => {
  const options = named('records: { skip: ["#*", "REM*"] }');

  it("leaves out comments, and keeps the file's line numbers", async () => {
    const file = text("# made nightly", "# a,b", "ID,NAME", "1,Rex", "# second site", "2,Tom");
    expect(await read(file, options)).toMatchObject({ codes: [], lines: [4, 6], ending: { records: 2 } });
  });

  it("finds the names below any number of comments, or on one", async () => {
    expect((await read(text(...Array(200).fill("# note"), "ID,NAME", "1,Rex"), options)).lines).toEqual([202]);
    const aliased = named('records: { skip: "#*" }', '{ ID: { type: text, aliases: "#ID" }, NAME: text }');
    expect((await read(text("# note", "#ID,NAME", "1,Rex"), aliased)).rows).toEqual([["1", "Rex"]]);
  });

  it("ends a comment at its line break, whatever quote it opens", async () => {
    const file = text("ID,NAME", '# a,"b', "1,Rex", '# c,"d', '2,Tom 3"');
    expect(await read(file, options)).toMatchObject({ codes: [], lines: [3, 5], malformed: [] });
  });

  it("keeps a quoted value, a line within one, and another letter case", async () => {
    const { rows } = await read(text("ID,NAME", '"#1","a', '# b"', "Remy,c"), options);
    expect(rows).toEqual([
      ["#1", "a\n# b"],
      ["Remy", "c"],
    ]);
  });

  it("reads a header and a trailer that look like comments", async () => {
    const both = named('records: { skip: "#*" }', undefined, 'header: "# day {date}", trailer: "# rows: {count}"');
    const file = text("# note", "# day 20260302", "ID,NAME", "1,Rex", "# rows: 1", "# bye");
    expect(await read(file, both)).toMatchObject({ codes: [], lines: [4], cutShort: null });
    expect((await read(file.replace("rows: 1", "rows: 2"), both)).codes).toEqual(["count-mismatch"]);
  });
});

describe("records.take and groups", () => {
  const columns = "{ ID: { type: text, field: 2 }, NAME: text, SHOP: { type: text, group: shop, field: 2 } }";
  const settings = 'header: false\nrecords: { take: "P|*", groups: { shop: "S|*" } }';
  const options = named(settings, columns, 'trailer: "T|{count}"');
  const file = text("S|North", "P|1|Rex", 'S|"So|uth"|x', "P|2|Tom", "P|3|Kit", "T|3");

  it("gives each row the nearest group line above", async () => {
    const { rows, lines, codes } = await read(file, options);
    expect(rows.map((row) => row.join())).toEqual(["1,Rex,North", "2,Tom,So|uth", "3,Kit,So|uth"]);
    expect({ lines, codes }).toEqual({ lines: [2, 4, 5], codes: [] });
  });

  it("reads the same when every value is in quotes", async () => {
    const quoted = text('"S"|"North"', '"P"|"1"|"Rex"', '"T"|"1"');
    expect(await read(quoted, options)).toMatchObject({ codes: [], rows: [["1", "Rex", "North"]] });
  });

  it("reads groups with escapes and a longer separator", async () => {
    const escaped = named(`${settings.replaceAll("|", "~|~")}\ndelimiter: "~|~"\nescape: '\\'`, columns);
    expect((await read(text('S~|~a\\"b', "P~|~1~|~R\\tx"), escaped)).rows).toEqual([["1", "R\tx", 'a"b']]);
  });

  it("refuses a line that no spec takes, except in a replay", async () => {
    const shared = file.replace("P|3", "O|9\nP|3");
    expect((await read(shared, options)).problems).toMatchObject([{ code: "row-shape", line: 5, record: "O|9" }]);
    for (const known of [{ takenByOthers: ["O|*"] }, { hasLoadedBefore: true }]) {
      expect(await read(shared, { ...options, known })).toMatchObject({ codes: [], lines: [2, 4, 6] });
      expect((await read(shared.replace("T|3", "T|4"), { ...options, known })).codes).toEqual([]);
      expect((await read(shared.replace("T|3", "T|9"), { ...options, known })).codes).toEqual(["count-mismatch"]);
    }
  });

  it("does not let a group line stand in for a lost row", async () => {
    expect((await read(text("S|North", "P|1|Rex", "T|2"), options)).codes).toEqual(["count-mismatch"]);
  });

  it("refuses a row with no group line above, and a quote on one that takes in rows", async () => {
    expect((await read(text("P|1|Rex", "T|1"), options)).problems).toMatchObject([{ cause: "no group line", line: 1 }]);
    const open = text("S|a", "P|1|Rex", 'S|"b', 'P|2|"Tom"', "T|1");
    expect((await read(open, options)).problems).toMatchObject([{ cause: "stray quote", line: 3 }]);
  });

  it("waits for a trailer that is half written", async () => {
    const { codes, cutShort } = await read(file.slice(0, -3), options);
    expect({ codes, cutShort }).toEqual({ codes: ["count-mismatch"], cutShort: "it has no trailer yet" });
  });

  it("takes rows under a row of names, with a group line above it", async () => {
    const withNames = named(
      'records: { take: "P,*", skip: "*", groups: { shop: "S,*" } }',
      "{ KIND: text, ID: text, SHOP: { type: text, group: shop, field: 2 } }",
    );
    const { rows, codes } = await read(
      text("S,North", "KIND,ID", "P,1", "X,y,z", "S,South", "KIND,ID", "P,2"),
      withNames,
    );
    expect({ rows: rows.map(String), codes }).toEqual({ rows: ["P,1,North", "P,2,South"], codes: [] });
  });

  it("cuts fixed-width lines, and finds a trailer above padding that fits it too", async () => {
    const fixed = named(
      'header: false\nrecords: { take: "6*", skip: ["7*", "9999"], groups: { shop: "5*" } }',
      "{ SHOP: { type: text, group: shop, position: { start: 2, width: 3 } }, KIND: { type: text, width: 1 }, ID: { type: text, width: 3 } }",
      'trailer: "9{count+7*:3}"',
    );
    const lines = ["5Zoë", "6 ab", "7...", "6cd", "9003", "9999", "9999"];
    const { rows, codes } = await read(text(...lines), fixed);
    expect({ rows: rows.map(String), codes }).toEqual({ rows: ["Zoë,6,ab", "Zoë,6,cd"], codes: [] });
    expect((await read(text(...lines.toSpliced(2, 1)), fixed)).codes).toEqual(["count-mismatch"]);
  });

  it("refuses a group line that ends within a number", async () => {
    const fixed = named(
      'header: false\nrecords: { take: "6*", groups: { shop: "5*" } }',
      "{ SHOP: { type: integer, group: shop, width: 4 }, ID: { type: text, width: 2 } }",
    );
    expect((await read(text("512", "6a"), fixed)).message).toContain("ends after 3 characters, within SHOP");
  });

  it("reads a workbook's rows likewise", async () => {
    const spec = named(settings.replaceAll("|", ","), columns, 'header: "H,{date}", trailer: "T,{count}"');
    const sheet = book([
      ["H", "20260302"],
      ["S", "No\nrth"],
      ["P", "1", "Rex"],
      ["T", 1],
    ]);
    expect(await read(sheet, spec)).toMatchObject({ codes: [], rows: [["1", "Rex", "No\nrth"]], lines: [3] });
  });

  it("reads rows that start and end far from the file's ends", async () => {
    const others = "O|some other entity's line\n".repeat(150_000);
    const wide = named(
      'header: false\nextraColumns: ignore\nrecords: { take: "P|*" }',
      undefined,
      'trailer: "T|{count}"',
    );
    const found = await read(`${others}P|1|more\n${others}T|1\n`, { ...wide, known: { takenByOthers: ["O|*"] } });
    expect(found).toMatchObject({ codes: [], rows: [["P", "1"]], lines: [150_001], malformed: [] });
  });

  it.each([1, 2, 3])("agrees with a plain model across pieces (seed %i)", async (seed) => {
    const random = (below: number) => (seed = (seed * 48_271) % 2_147_483_647) % below;
    const spec = named(settings.replace("take", 'skip: "#*", take'), columns, 'trailer: "T|{count}"');
    const [lines, expected] = [["S|first"], [] as string[]];
    let shop = "first";
    while (lines.length < 30_000) {
      const kind = random(10);
      if (kind === 0) lines.push(`S|${(shop = "s".repeat(random(300)) + lines.length)}`);
      else if (kind === 1) lines.push(["# a", '#|"open', "", "O|x"][random(4)]!);
      else if (kind === 2) expected.push(`${lines.push('P|q|"a', '#b"') - 1} q,a\n#b,${shop}`);
      else expected.push(`${lines.push(`P|${lines.length}|n`)} ${lines.length - 1},n,${shop}`);
    }
    const found = await read(`${lines.join("\n")}\nT|${expected.length}\n`, {
      ...spec,
      known: { takenByOthers: ["O|*"] },
    });
    expect(found.codes).toEqual([]);
    expect(found.rows.map((row, at) => `${found.lines[at]} ${row.join()}`)).toEqual(expected);
  });
});

describe("an export under a spec with records", () => {
  it("keeps rows that look like comments or fit no take", async () => {
    const options = named('records: { skip: "#*", take: "P,*" }', undefined, 'header: "H*", trailer: "T*"');
    const { rows, codes } = await read(text("PET|20260302|2|", "ID|NAME", "#1|Rex", "T|Tom"), options);
    expect({ rows: rows.map(String), codes }).toEqual({ rows: ["#1,Rex", "T,Tom"], codes: [] });
  });

  it("is told from a sender's file with a manifest line", async () => {
    const found = await read(text("PET|20260302|1|", "ID|NAME", "# a|b", "1|Rex"), named('records: { skip: "#*" }'));
    expect(found).toMatchObject({ codes: [], rows: [["1", "Rex"]] });
  });
});

describe("the settings", () => {
  it.each([
    ['records: { take: "D{count}*" }', undefined, "records.take may have only * and {any:6}"],
    [
      'records: { groups: { shop: "S*" } }',
      "{ A: text, B: { type: text, group: shp, field: 1 } }",
      "Did you mean shop?",
    ],
    ['records: { groups: { shop: "S*" } }', "{ A: text, B: { type: text, group: shop } }", "needs its place"],
    ['records: { groups: { shop: "S*" } }', "{ B: { type: text, group: shop, field: 1 } }", "every column"],
  ])("refuses %s with %s", (settings, columns, message) => {
    expect(() => petSpec(settings, columns)).toThrow(message);
  });
});
