import { existsSync, readFileSync, rmSync } from "node:fs";
import { strFromU8, strToU8, unzipSync, zipSync } from "fflate";
import { readSheet } from "read-excel-file/node";
import { expect, test } from "vitest";
import { describeTargets } from "../support/targets.js";
import { homeOn } from "./support.js";

const ITEM = `entity: ITEM
mode: delta
key: [ID]
due: never
maxRejects: 9
columns: { ID: integer, NOTE: text, QTY: integer }
checks:
  small: { assert: QTY < 100, level: warn }
`;

describeTargets("rejects", (target) => {
  test("gives whole records under the file's column names, which load once mended", async () => {
    const home = await homeOn(target, { ITEM });
    const bad = ['junk,"a,\n""b""",junk', `4,${"long".repeat(1000)},5,junk`];
    const [{ id }] = home.load(["ITEM", "2026-01-01", "Qty,Note,Id", "1,fine,1", bad[0]!, "500,warned,3", bad[1]!]);
    expect(home.gateway("rejects", String(id), "-o", "mend.txt").json).toMatchObject([{ count: 2 }]);
    const text = readFileSync(home.path("mend.txt"), "utf8");
    expect(text).toBe(`Qty,Note,Id\n${bad.join("\n")}\n`);

    home.write("mend.txt", text.replace(",5,junk", ",5").replaceAll("junk", "2"));
    home.gateway("stamp", "mend.txt", "--entity", "item", "--date", "2026-01-02", "-o", "again.txt");
    expect(home.gateway("load", "again.txt").json).toMatchObject([
      { status: "loaded", counts: { inserted: 2, rejected: 0 } },
    ]);

    rmSync(home.path(home.list("archive")[0]!));
    expect(home.exec(["rejects", String(id)]).stdout).toContain(`Qty,Note,Id\n${bad[0]}\n4,longlong`);
  });
});

test("a workbook keeps every value as text, and loads once mended", async () => {
  const home = await homeOn(null, { ITEM });
  const bad = ["007,=1+1,junk", '8,"1E5,\n""b""",junk'];
  const [{ id }] = home.load(["ITEM", "2026-01-01", "Id,Note,Qty", "1,fine,1", ...bad]);
  const cells = [
    ["Id", "Note", "Qty"],
    ["007", "=1+1", "junk"],
    ["8", '1E5,\n"b"', "junk"],
  ];
  expect(home.gateway("rejects", String(id), "-o", "mend.XLSX").json).toMatchObject([{ count: 2 }]);
  expect(await readSheet(home.path("mend.XLSX"))).toEqual(cells);

  const parts = unzipSync(readFileSync(home.path("mend.XLSX")));
  const sheet = "xl/worksheets/sheet1.xml";
  parts[sheet] = strToU8(strFromU8(parts[sheet]!).replaceAll("junk", "2"));
  home.write("mended.xlsx", Buffer.from(zipSync(parts)));
  home.gateway("stamp", "mended.xlsx", "--entity", "item", "--date", "2026-01-02", "-o", "again.txt");
  home.gateway("load", "again.txt");
  expect(home.rows("select note from ods.item order by id")).toEqual([["fine"], ["=1+1"], ['1E5,\n"b"']]);

  for (const path of home.list("archive")) rmSync(home.path(path));
  home.gateway("rejects", String(id), "-o", "pruned.xlsx");
  expect(await readSheet(home.path("pruned.xlsx"))).toEqual(cells);
});

test("a workbook has a fixed-width record's fields, and what lies beyond them", async () => {
  const columns = "columns: { ID: { type: integer, width: 3 }, NOTE: { type: text, width: 4 } }";
  const home = await homeOn(null, { ITEM: `entity: ITEM\nmode: append\nmaxRejects: 9\n${columns}` });
  home.load(["ITEM", "2026-01-01", "ID NOTE", "001fine", "00xa|b", "003longer"]);
  home.gateway("rejects", "1", "-o", "mend.xlsx");
  expect(await readSheet(home.path("mend.xlsx"))).toEqual([
    ["ID", "NOTE", null],
    ["00x", "a|b", null],
    ["003", "long", "er"],
  ]);
});

test("a value that no cell can hold is not cut: the text form is offered", async () => {
  const home = await homeOn(null, { ITEM });
  home.load(["ITEM", "2026-01-01", "ID,NOTE,QTY", "1,fine,1", `2,${"long".repeat(9000)},junk`]);
  const stderr = expect.stringContaining("gateway rejects 1 -o rejects.txt");
  expect(home.exec(["rejects", "1", "-o", "mend.xlsx"])).toMatchObject({ status: 2, stderr });
  expect(existsSync(home.path("mend.xlsx"))).toBe(false);
});

test("a file that did not load has no rejected rows", async () => {
  const home = await homeOn(null, { ITEM });
  home.offer(["ITEM", "2026-01-01", "ID|WRONG", "1|x"]);
  expect(home.exec(["rejects", "1"])).toMatchObject({ status: 2, stderr: expect.stringContaining("gateway show 1") });
});
