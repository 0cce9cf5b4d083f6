import { expect, test } from "vitest";
import { homeOn } from "../audit/support.js";
import { describeTargets } from "../support/targets.js";

const spec = (entity: string, mode: string, rest: string) => `entity: ${entity}\nmode: ${mode}\ndue: never\n${rest}\n`;
const problemsOf = ({ problems }: any) =>
  problems.map((p: any) => [p.line, p.code, p.column, p.level].filter(Boolean).join(" "));
const waits = (outcomes: any[]) =>
  Object.fromEntries(
    outcomes.map((o) => [o.file.replace("-2026-", " ").slice(0, -4), o.problems[0]?.code ?? o.status]),
  );

describeTargets("lookups", (target) => {
  test("see the parent as of the file's date, a column's, or its latest", async () => {
    const home = await homeOn(target, {
      rate: spec("RATE", "snapshot", "key: [CODE]\ncolumns: { CODE: text, RATE: integer }"),
      deal: spec(
        "DEAL",
        "append",
        `maxRejects: 100%
columns: { CODE: text, AT: timestamp }
lookups:
  byFile: { entity: RATE, on: { CODE: CODE }, missing: warn }
  byDay: { entity: RATE, on: { CODE: CODE }, asOf: AT, when: "CODE <> 'skip'" }
  newest: { entity: RATE, on: { CODE: CODE }, asOf: latest, missing: allow }
derive:
  A: { type: integer, from: byFile.RATE }
  B: { type: integer, from: byDay.RATE }
  C: { type: integer, from: newest.RATE }`,
      ),
    });
    const outcomes = home.load(
      ["RATE", "2026-01-01", "CODE|RATE", "x|1", "gone|7", "X|100"],
      ["RATE", "2026-01-02", "CODE|RATE", "x|2", "X|100"],
      ["RATE", "2026-01-03", "CODE|RATE", "x|3", "X|100", "new|9"],
    );
    expect(outcomes).toHaveLength(3);
    const rows = [
      "x|2026-01-01 23:59",
      "x|2026-01-02 00:00",
      '" x "|2026-06-01 10:00',
      "X|",
      "|2026-01-01 10:00",
      "gone|2026-01-01 10:00",
    ];
    const [deal] = home.load([
      "DEAL",
      "2026-01-02",
      "CODE|AT",
      ...rows,
      "gone|2026-01-02 10:00",
      "x|2025-12-31 10:00",
      "skip|2026-01-01 10:00",
      "new|2026-01-03 10:00",
    ]);
    expect(home.rows("select _line, a, b, c from ods.deal order by 1")).toEqual([
      [3, 2, 1, 3],
      [4, 2, 2, 3],
      [5, 2, 3, 3],
      [6, 100, null, 100],
      [7, null, null, null],
      [8, null, 7, null],
      [11, null, null, null],
      [12, null, 9, 9],
    ]);
    expect(problemsOf(deal).filter((text: string) => !text.endsWith("warn"))).toEqual([
      "9 no-parent CODE",
      "10 no-parent CODE",
    ]);
  });

  test("match keys of every type exactly, and bring back every type", async () => {
    const columns = `columns:
  I: integer
  D: { type: decimal, scale: 2 }
  W: { type: decimal, scale: 4, precision: 30 }
  DAY: date
  AT: timestamp
  B: boolean
  T: text`;
    const names = ["I", "D", "W", "DAY", "AT", "B", "T"];
    const types = [
      "integer",
      "decimal, scale: 2",
      "decimal, scale: 4, precision: 30",
      "date",
      "timestamp",
      "boolean",
      "text",
    ];
    const home = await homeOn(target, {
      parent: spec("PARENT", "delta", `key: [${names}]\nid: PARENT_ID\n${columns}`),
      child: spec(
        "CHILD",
        "append",
        `maxRejects: 100%\n${columns}
lookups: { p: { entity: PARENT, on: { ${names.map((name) => `${name}: ${name}`).join(", ")} } } }
derive:
  PARENT_ID: { type: integer, from: p.PARENT_ID }
${names.map((name, at) => `  P_${name}: { type: ${types[at]}, from: p.${name} }`).join("\n")}
checks:
  same: { assert: "coalesce(${names.map((name) => `P_${name} = ${name}`).join(" and ")}, false)" }`,
      ),
    });
    const one = [
      "9007199254740993",
      "1234567890123.45",
      "12345678901234567890.0001",
      "0001-01-01",
      "2026-01-01 10:00:00.000001",
      "Y",
      "é'😀\\",
    ];
    const two = ["-1", "0.1", "-0.5", "9999-12-31", "2026-01-01 10:00", "N", "007"];
    const near = [
      "9007199254740992",
      "1234567890123.44",
      "12345678901234567890",
      "0001-01-02",
      "2026-01-01 10:00",
      "N",
      "É'😀\\",
    ];
    const [, child] = home.load(
      ["PARENT", "2026-01-01", ...[names, one, two].map((row) => row.join("|"))],
      [
        "CHILD",
        "2026-01-01",
        ...[
          names,
          one,
          ["-01", "0,10", "(0.50)", "31-DEC-9999", "2026-01-01T10:00:00.0", "0", "007"],
          ...near.map((value, at) => one.with(at, value)),
        ].map((row) => row.join("|")),
      ],
    );
    expect(home.rows("select parent_id from ods.child order by _line")).toEqual([[1], [2]]);
    expect(problemsOf(child)).toEqual(near.map((_, at) => `${5 + at} no-parent I`));
  });

  test("mint ids that outlast a deletion and a rewind, apart for each source", async () => {
    const home = await homeOn(target, {
      item: spec("ITEM", "snapshot", "key: [CODE]\nid: ITEM_ID\nsources: [A, B]\ncolumns: { CODE: text, N: integer }"),
    });
    home.load(["ITEM@A", "2026-01-01", "CODE|N", "x|1", "y|1"], ["ITEM@A", "2026-01-02", "CODE|N", "z|1", "y|2"]);
    home.gateway("rewind", "ITEM@A", "2026-01-01", "--yes");
    home.load(
      ["ITEM@A", "2026-01-02", "CODE|N", "w|1", "y|1"],
      ["ITEM@A", "2026-01-03", "CODE|N", "z|5", "x|5", "y|5"],
    );
    home.load(["ITEM@B", "2026-01-04", "CODE|N", "x|1"]);
    expect(home.rows("select _source, code, item_id from ods.item order by 3")).toEqual([
      ["A", "x", 1],
      ["A", "y", 2],
      ["A", "z", 3],
      ["B", "x", 5],
    ]);
  });
});

test("a child is held until each parent has come as far as it needs", async () => {
  const parent = (name: string, settings: string) =>
    spec(name, "snapshot", `key: [K]\n${settings}\ncolumns: { K: text }`);
  const child = (name: string, settings = "") =>
    spec(`${name}_KID`, "append", `calendar: any\n${settings}\ncolumns: { K: { type: text, references: ${name} } }`);
  const home = await homeOn(null, {
    ...{ work: parent("WORK", "calendar: workdays"), workKid: child("WORK") },
    ...{ month: parent("MONTH", "calendar: month-end"), monthKid: child("MONTH") },
    ...{ rare: parent("RARE", "calendar: any"), rareKid: child("RARE") },
    ...{ site: parent("SITE", "sources: [A, B]"), siteKid: child("SITE", "sources: [A, Z]") },
  });
  const file = (feed: string, date: string): [string, string, string, string] => [feed, `2026-${date}`, "K", "k"];
  const first = home.offer(
    ...[file("WORK", "01-30"), file("WORK_KID", "02-01")],
    ...[file("MONTH", "01-31"), file("MONTH_KID", "02-28"), file("RARE_KID", "02-01")],
    ...[file("SITE@A", "02-01"), file("SITE_KID@A", "02-01"), file("SITE_KID@Z", "02-01")],
  );
  expect(waits(first)).toMatchObject({
    "WORK_KID 02-01": "loaded",
    "MONTH_KID 02-28": "parent-behind",
    "RARE_KID 02-01": "parent-behind",
    "SITE_KID@A 02-01": "loaded",
    "SITE_KID@Z 02-01": "parent-behind",
  });
  home.gateway("skip", "MONTH", "2026-02-28", "--reason", "none was made");
  home.offer(file("RARE", "01-05"), file("SITE@B", "02-01"));
  home.gateway("run");
  expect(home.gateway("files").json.filter(({ status }) => status !== "loaded")).toEqual([]);
});

test("a self-reference sees the file's own rows, and the stored ones that it leaves in place", async () => {
  const tree = (name: string, mode: string, more = "") =>
    spec(
      name,
      mode,
      `key: [ID]\nmaxRejects: 100%\n${more}\ncolumns: { ID: integer, UP: { type: integer, references: ${name} }, OP: { type: text, length: 1 } }`,
    );
  const home = await homeOn(null, {
    snap: tree("SNAP", "snapshot"),
    delta: tree("DELTA", "delta", "deleteWhen: OP = 'D'"),
  });
  const [names, first] = ["ID|UP|OP", ["2|1|", "1||", "3|3|"]];
  home.load(["SNAP", "2026-01-01", names, ...first], ["DELTA", "2026-01-01", names, ...first]);
  const [snap] = home.load(["SNAP", "2026-01-02", names, "4|3|", "1||bad", "2|1|", "5||bad", "6|5|"]);
  expect(problemsOf(snap).filter((text: string) => text.includes("no-parent"))).toEqual([
    "3 no-parent UP",
    "7 no-parent UP",
  ]);
  const [delta] = home.load(["DELTA", "2026-01-02", names, "4|1|", "5|3|", "3|99|D", "6|7|", "7||"]);
  expect(problemsOf(delta)).toEqual(["4 no-parent UP"]);
  expect(home.gateway("reconcile").status).toBe(0);
});

test("a row whose parent in the same file is rejected sees the stored parent, or none", async () => {
  const tree = (name: string, mode: string) =>
    spec(
      name,
      mode,
      `key: [ID]
maxRejects: 100%
columns: { ID: integer, UP: integer, NAME: text }
lookups: { up: { entity: ${name}, on: { ID: UP } } }
derive: { BOSS: { type: text, from: up.NAME } }
checks: { apart: { assert: NAME <> up.NAME } }`,
    );
  const modes = { SNAP: "snapshot", DELTA: "delta", LOG: "append" };
  const home = await homeOn(
    null,
    Object.fromEntries(Object.entries(modes).map(([name, mode]) => [name, tree(name, mode)])),
  );
  const names = "ID|UP|NAME";
  for (const name of Object.keys(modes)) {
    home.load([name, "2026-01-01", names, "1||root", "2|1|old"]);
    const orphans = ["5|4|e", "4|3|d", "3|99|c"];
    const failingCheck = ["6|1|root", "7|6|g"];
    const contradicted = ["9|1|x", "9|1|y", "10|9|j"];
    const rows = [...orphans, ...failingCheck, ...contradicted, "1||root", "2|99|new", "8|2|h"];
    expect(home.load([name, "2026-01-02", names, ...rows])[0].counts.rejected, name).toBe(9);
    expect(home.rows(`select id, boss from ods.${name} order by id`), name).toEqual([
      [1, null],
      [2, "root"],
      [8, "old"],
    ]);
    home.load([name, "2026-01-03", names, "1||root"]);
    expect(home.gateway("rewind", name, "2026-01-02", "--yes").status).toBe(0);
    expect(home.rows(`select boss from imp.${name} where id = 8`), name).toEqual([["old"]]);
  }
  expect(home.gateway("reconcile").status).toBe(0);

  const chain = (length: number) => Array.from({ length }, (_, i) => `${100 + i}|${99 + i}|n${i}`);
  const [tooLong] = home.offer(["DELTA", "2026-01-03", names, ...chain(12)]);
  expect(tooLong).toMatchObject({ status: "quarantined" });
  expect(tooLong.problems[0]).toMatchObject({ code: "limit", message: expect.stringContaining("more than 10 levels") });
  expect(home.load(["DELTA", "2026-01-03", names, ...chain(11)])[0].counts).toMatchObject({
    rejected: 11,
    inserted: 0,
  });
});

test("columns are cleansed in order, and expressions follow SQL", async () => {
  const home = await homeOn(null, {
    row: spec(
      "ROW",
      "delta",
      `key: [ID]
maxRejects: 100%
nulls: [NA]
deleteWhen: KIND = 'gone'
columns:
  ID: { type: text, strip: "-]\\\\^", map: { old: new } }
  KIND: { type: text, strip: "*", map: { D: gone, "?": null, 01: one }, default: plain, values: [plain, gone, one] }
  QTY: { type: decimal, scale: 2, required: true, strip: "$" }
  PER: { type: integer, default: 1 }
  BORN: { type: date, min: -75y, max: 0d }
derive:
  EACH: { type: decimal, scale: 2, from: "round(QTY / PER, 2)" }
  LABEL: { type: text, length: 8, from: "upper(ID) || '/' || year(BORN)" }
  HALF: { type: decimal, scale: 2, from: "case when PER = 9 then QTY / 2 end" }
checks:
  old: { assert: BORN > '1950-01-01', level: warn }
  small: { when: "PER in (1, 2)", assert: EACH < 100 }`,
    ),
  });
  const names = "ID|KIND|QTY|PER|BORN";
  const [first] = home.load([
    "ROW",
    "2024-02-29",
    names,
    "o-l]d|*?*|$2.01|2|1949-02-28",
    "a|01|-2.01|2|NA",
    "b|NA|1||2024-02-29",
    "c||1||1949-02-27",
    "d||1||2024-03-01",
    "e||$||",
    "f||1|0|",
    "long||1||2000-01-01",
    "g||0.01|9|",
    "h||100||",
    "-||1||",
    "i|1|1||",
  ]);
  expect(problemsOf(first)).toEqual([
    "6 bad-value BORN",
    "7 bad-value BORN",
    "8 bad-value QTY",
    "9 bad-value EACH",
    "10 bad-value LABEL",
    "11 bad-value HALF",
    "12 check-failed EACH",
    "13 bad-value ID",
    "14 bad-value KIND",
    "3 check-failed BORN warn",
  ]);
  expect(home.rows('select id, kind, "each", label from ods.row order by _line')).toEqual([
    ["new", "plain", 1.01, "NEW/1949"],
    ["a", "one", -1.01, null],
    ["b", "plain", 1, "B/2024"],
  ]);
  const [second] = home.load(["ROW", "2024-03-01", names, "old|*D|junk|0|", "nobody|D|||", "|D|||"]);
  expect(second.counts).toMatchObject({ received: 3, deleted: 1, unchanged: 1, rejected: 1 });
});

test("a parent that outgrows the lookup's cache still answers every row, on every thread", async () => {
  const home = await homeOn(null, {
    parent: spec("PARENT", "snapshot", "key: [K]\ncolumns: { K: text, N: integer }"),
    child: spec(
      "CHILD",
      "append",
      `maxRejects: 1
columns: { K: text, N: integer }
lookups: { p: { entity: PARENT, on: { K: K } } }
checks: { same: { assert: "coalesce(p.N, -1) = N" } }`,
    ),
  });
  const rows = Array.from({ length: 200_000 }, (_, n) => `a-rather-long-key-${n}|${n}`);
  const paths = Object.entries({ PARENT: rows, CHILD: [...rows.toReversed(), "none|0", ...rows.slice(0, 50_000)] }).map(
    ([entity, lines]) => home.write(entity, `${entity}|20260101|${lines.length}\nK|N\n${lines.join("\n")}\n`),
  );
  const [, child] = home.gateway("load", ...paths).json;
  expect(child).toMatchObject({
    counts: { inserted: 250_000, rejected: 1 },
    problems: [{ line: 200_003, code: "no-parent" }],
  });
});
