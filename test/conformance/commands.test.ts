// A tour of the commands that speak SQL. CI has no SQL Server, so on PostgreSQL the T-SQL that they would have sent is
// made as well, and goes to Microsoft's parser.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { build, type Plugin } from "esbuild";
import { expect, test } from "vitest";
import { GATEWAY } from "../support/home.js";
import { describeTargets } from "../support/targets.js";
import { syntaxErrors } from "../support/tsql-parser.js";
import { customers, homeOn } from "./support.js";

const parent = (length: number, more = "") => `entity: PARENT
mode: snapshot
key: [ID]
id: PARENT_ID
sources: [NORTH]
calendar: any
maxRejects: 1
columns: { ID: integer, NAME: { type: text, length: ${length} }${more} }`;

const SPECS = {
  "spec/parent.yaml": parent(5),
  "spec/child.yaml": `entity: CHILD
mode: delta
key: [ID]
columns: { ID: integer, DAY: date, BOSS: { type: integer, references: CHILD } }
lookups:
  then: { entity: PARENT, on: { ID: ID }, asOf: DAY }
  now: { entity: PARENT, on: { ID: ID } }`,
  "spec/label.yaml": "entity: LABEL\nmode: snapshot\nkey: [ID]\ndue: never\ncolumns: { ID: integer, NAME: text }",
  "spec/event.yaml": "entity: EVENT\nmode: append\ncolumns: { ID: integer, NAME: text }",
};

/** Builds the command once more, with the twin in the place of its PostgreSQL driver. */
async function buildTwin(outfile: string): Promise<void> {
  const twin = join(import.meta.dirname, "../support/tsql-twin.ts");
  const swap: Plugin = {
    name: "twin",
    setup: ({ onResolve }) => onResolve({ filter: /^\.\/postgres\/connect\.js$/ }, () => ({ path: twin })),
  };
  await build({
    entryPoints: [join(import.meta.dirname, "../../src/cli/main.ts")],
    outfile,
    bundle: true,
    platform: "node",
    plugins: [swap],
    external: ["better-sqlite3", "ssh2", "openpgp", "oracledb", "mssql", "tedious", "undici", "*/web/service.js"],
    supported: { "dynamic-import": false },
    define: { "import.meta.url": JSON.stringify(pathToFileURL(GATEWAY).href) },
  });
}

describeTargets(
  "the commands",
  (target) => {
    test("load, change, repair and audit a target in SQL that it accepts", { timeout: 900_000 }, async () => {
      const home = await homeOn(target, SPECS);
      const parse = target.name === "postgres" && syntaxErrors;
      const sentFile = home.path("sent.jsonl");
      const script = parse ? home.path("twin.cjs") : GATEWAY;
      if (parse) await buildTwin(script);
      const env = { TSQL_FILE: sentFile, NODE_PATH: join(GATEWAY, "../../node_modules") };
      async function gateway(exitStatus: number, ...args: string[]): Promise<any[]> {
        const { status, stderr, stdout, json } = await home.start([...args, "--json"], { env, script }).done;
        expect(status, `${args}: ${stderr}${stdout}`).toBe(exitStatus);
        return json;
      }

      home.drop("p1.txt", "PARENT@NORTH", "2024-01-01", [...customers(3), "4|far too long"]);
      home.drop("p2.txt", "PARENT@NORTH", "2024-01-02", customers(3, "Ben"));
      for (const day of [1, 2]) {
        home.drop(`c${day}.txt`, "CHILD", `2024-01-0${day}`, ["ID|DAY|BOSS", `${day}|2024-01-01|1`]);
        home.drop(`e${day}.txt`, "EVENT", `2024-01-0${day}`, customers(20_000, `day ${day}`));
      }
      const first = (await gateway(0, "run")).find(({ file }) => file === "p1.txt");
      await gateway(0, "rejects", String(first.id), "-o", home.path("rejects.txt"));
      for (const [i, length] of [5, 9].entries()) {
        home.write("spec/parent.yaml", parent(length, ", TOWN: { type: text, since: 2030-01-01 }"));
        await gateway(
          0,
          "check",
          "--against-target",
          home.drop("p.txt", "PARENT@NORTH", `2024-01-0${i + 3}`, customers(3)),
        );
        await gateway(0, "run");
      }

      home.drop("mended.txt", "PARENT@NORTH", "2024-01-02", customers(3, "Cy"));
      const [mended] = await gateway(1, "run");
      await gateway(0, "replace", String(mended.id), "--yes");
      await gateway(0, "rewind", "EVENT", "2024-01-01", "--yes");
      await gateway(0, "skip", "EVENT", "2024-01-02", "--reason", "a holiday");
      await gateway(0, "rebuild", "PARENT", "--yes");
      await gateway(0, "export", "CHILD", "--changes", "-o", home.path("changes.txt"));
      await gateway(0, "export", "CHILD", "--as-of", "2024-01-01", "-o", home.path("then.txt"));
      await gateway(0, "history", "CHILD", "1");
      await gateway(0, "reconcile");
      await gateway(0, "report", "-o", home.path("audit.xlsx"));
      await gateway(0, "doctor");
      await gateway(1, "status");
      expect(await home.rows("SELECT name FROM ods.parent_history WHERE parent_id = 2 ORDER BY _valid_from")).toEqual([
        ["Ada"],
        ["Cy"],
        ["Ada"],
      ]);

      home.drop("p5.txt", "PARENT@NORTH", "2024-01-05", customers(1));
      for (const day of [1, 2, 3, 4, 5, 6]) {
        const labels = Array.from({ length: 40 }, (_, id) => `${id}|${day === 6 && id > 5 ? "" : "red"}`);
        home.drop(`l${day}.txt`, "LABEL", `2024-01-0${day}`, ["ID|NAME", ...labels]);
      }
      const warnings = (await gateway(0, "run")).flatMap(({ problems }) => problems.map(({ message }: any) => message));
      expect(warnings.sort()).toEqual(
        [/^NAME changed in 34 of 40/, /^The file deletes 1 key/, /^The file deletes 1 key/].map((words) =>
          expect.stringMatching(words),
        ),
      );
      if (!parse) return;

      const sent: string[] = [...new Set(readFileSync(sentFile, "utf8").trim().split("\n"))].map((line) =>
        JSON.parse(line),
      );
      for (const part of ["OPENJSON", "UPDATE t SET", "ALTER COLUMN", "FETCH NEXT"])
        expect(sent.join()).toContain(part);
      expect(sent.join()).not.toContain("TRUNCATE");
      expect(sent.flatMap(parse)).toEqual([]);
    });
  },
  ["postgres", "citus", "mssql"],
);
