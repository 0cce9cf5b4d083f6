// Headers, groups and members through the commands that read a file again, or write one that must load.
import { readFileSync } from "node:fs";
import { strToU8, zipSync } from "fflate";
import { describe, expect, test } from "vitest";
import { describeTargets } from "../support/targets.js";
import { homeOn } from "./support.js";

const specWith = (records: string, columns: string, trailer: string) => `entity: SALE
mode: delta
key: [ID]
calendar: any
maxRejects: 50%
header: false
member: sales.txt
manifest: { name: "shop-*", header: "H*{date}", trailer: "${trailer}" }
records: ${records}
columns: ${columns}
`;

const FORMS = {
  delimited: {
    spec: specWith(
      '{ skip: "#*", take: "D|*", groups: { shop: "S|*" } }',
      "{ SHOP: { type: text, group: shop, field: 2 }, ID: { type: text, field: 2 }, QTY: integer }",
      "T|{count}",
    ),
    lines: ["S|North", "D|#1|5", "# note", "D|2|x", "S|South", "D|3|7", "D|4|x", "T|4"],
  },
  fixed: {
    spec: specWith(
      '{ skip: "#*", take: "D*", groups: { shop: "S*" } }',
      "{ SHOP: { type: text, group: shop, position: { start: 2, width: 5 } }, ID: { type: text, position: { start: 2, width: 2 } }, QTY: { type: integer, width: 1 } }",
      "T{count:3}",
    ),
    lines: ["SNorth", "D#15", "# note", "D2 x", "SSouth", "D3 7", "D4 x", "T004"],
  },
};
const ROWS = "select id, shop, qty from ods.sale order by qty, id";
const GOOD = [
  ["#1", "North", 5],
  ["3", "South", 7],
];

const zipOf = (date: string, lines: string[]) =>
  zipSync({ "notes.txt": strToU8("x"), "sales.txt": strToU8([`H ${date}`, ...lines, ""].join("\r\n")) });

async function loaded(target: Parameters<typeof homeOn>[0], { spec, lines }: (typeof FORMS)["fixed"]) {
  const home = await homeOn(target, { sale: spec });
  const { json } = home.gateway("load", home.write("sent/shop-a.zip", zipOf("20260302", lines)));
  expect(json).toMatchObject([{ status: "loaded", date: "2026-03-02", counts: { received: 4, rejected: 2 } }]);
  expect(home.rows(ROWS)).toEqual(GOOD);
  return home;
}

describe.each(Object.entries(FORMS))("%s records", (_, form) => {
  describeTargets("on a target", (target) => {
    test("reconcile, replace, rebuild and load their own export", async () => {
      const home = await loaded(target, form);
      expect(home.gateway("reconcile")).toMatchObject({ status: 0, stderr: "" });
      const mended = form.lines.map((line) => line.replace("x", "9"));
      const { json } = home.gateway("load", home.write("sent/shop-b.zip", zipOf("20260302", mended)));
      expect(home.gateway("replace", String(json[0].id), "--yes")).toMatchObject({ status: 0 });
      expect(home.gateway("rebuild", "SALE", "--yes")).toMatchObject({ status: 0 });
      const rows = [...GOOD, ["2", "North", 9], ["4", "South", 9]];
      expect(home.rows(ROWS)).toEqual(rows);

      expect(home.gateway("export", "SALE", "-o", home.path("out.txt"))).toMatchObject({ status: 0 });
      const other = await homeOn(null, { sale: form.spec });
      expect(other.gateway("load", home.path("out.txt")).json).toMatchObject([{ status: "loaded" }]);
      expect(other.rows(ROWS)).toEqual(rows);
    });
  });

  test("rejects come out under their group lines, and load once they are mended", async () => {
    const home = await loaded(null, form);
    home.gateway("rejects", "1", "-o", "mend.txt");
    const text = readFileSync(home.path("mend.txt"), "utf8");
    expect(text).toBe([0, 3, 4, 6].map((at) => `${form.lines[at]}\n`).join(""));

    const stamp = [
      "stamp",
      home.write("mend.txt", text.replaceAll("x", "9")),
      "--entity",
      "SALE",
      "--date",
      "20260303",
    ];
    expect(home.gateway(...stamp, "-o", "again.txt").stderr).toContain("add --no-trailer");
    home.gateway(...stamp, "--no-trailer", "-o", home.path("again.txt"));
    expect(home.gateway("load", home.path("again.txt")).json).toMatchObject([{ status: "loaded" }]);
    expect(home.rows(ROWS)).toEqual([...GOOD, ["2", "North", 9], ["4", "South", 9]]);
  });

  test("mended rejects join the rows that loaded, as the command advises", async () => {
    const home = await loaded(null, form);
    expect(home.exec(["rejects", "1", "-o", "mend.txt"]).stdout).toContain("gateway mend 1 mend.txt");
    home.write("mend.txt", readFileSync(home.path("mend.txt"), "utf8").replaceAll("x", "9"));
    expect(home.gateway("mend", "1", "mend.txt", "--reason", "typed", "--yes")).toMatchObject({ status: 0 });
    expect(home.rows(ROWS)).toEqual([...GOOD, ["2", "North", 9], ["4", "South", 9]]);
  });

  test("a workbook of rejects has the groups' columns, and the sender's own file can be stamped", async () => {
    const home = await loaded(null, form);
    home.gateway("rejects", "1", "-o", home.path("mend.xlsx"));
    const stamp = (file: string, date: string, ...more: string[]) => {
      home.gateway("stamp", file, "--entity", "SALE", "--date", date, "-o", home.path("again.txt"), ...more);
      return home.gateway("check", home.path("again.txt")).json[0];
    };
    expect(stamp(home.path("mend.xlsx"), "20260303", "--no-trailer").problems).toMatchObject([
      { code: "bad-value", column: "QTY" },
      { code: "bad-value", column: "QTY" },
    ]);
    expect(readFileSync(home.path("again.txt"), "utf8")).toMatch(/North,(D,)?2,x\nSouth,(D,)?4,x/);

    const sent = home.write("sent/shop-c.zip", zipOf("20260303", form.lines));
    expect(stamp(sent, "20260303")).toMatchObject({ status: "valid", counts: { received: 4 } });
    expect(stamp(sent, "20260304").problems).toMatchObject([{ code: "manifest-invalid", line: 2 }]);
  });
});

test("two specs share a numbered file whose trailer counts the rows of both", async () => {
  const common = `mode: append
calendar: any
sequence: daily
header: false
manifest: { name: "orders*.txt", header: "H|{date}|{seq}", trailer: "T|{count+2}" }
`;
  const home = await homeOn(null, {
    head: `entity: HEAD\n${common}records: { take: "O|*" }\ncolumns: { NO: { type: integer, field: 2 } }`,
    item: `entity: ITEM\n${common}records: { take: "L|*", groups: { order: "O|*" } }
columns: { NO: { type: integer, group: order, field: 2 }, WHAT: { type: text, field: 2 } }`,
  });
  const send = (name: string, ...lines: string[]) =>
    home
      .gateway("load", home.write(`sent/orders-${name}.txt`, `${lines.join("\n")}\n`))
      .json.map(({ status }) => status);
  expect(send("b", "H|20260302|2", "O|2", "L|c", "T|4")).not.toContain("loaded");
  expect(send("a", "H|20260302|1", "O|1", "L|a", "L|b", "T|5")).toContain("loaded");
  expect(send("c", "H|20260302|3", "O|3", "L|d", "T|5")).not.toContain("loaded");
  expect(send("d", "H|20260302|3", "O|3", "L|d", "X|e", "T|4")).not.toContain("loaded");
  expect(home.gateway("rebuild", "ITEM", "--yes")).toMatchObject({ status: 0 });
  expect(home.rows('select "no", what from ods.item order by 2').map(String)).toEqual(["1,a", "1,b", "2,c"]);
  expect(home.rows("select count(*) from ods.head")).toEqual([[2]]);
  expect(home.gateway("reconcile")).toMatchObject({ status: 0, stderr: "" });
});
