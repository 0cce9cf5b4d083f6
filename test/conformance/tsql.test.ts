// CI has no SQL Server, so the commands run on PostgreSQL while the T-SQL that they would send goes to Microsoft's parser.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { buildSync } from "esbuild";
import { expect, test } from "vitest";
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
  "spec/event.yaml": "entity: EVENT\nmode: append\ncolumns: { ID: integer, NAME: text }",
};

/** A module for `node --import` that swaps the twin in for the built PostgreSQL driver. */
function twinLoader(): string {
  const entryPoints = [join(import.meta.dirname, "../support/tsql-twin.ts")];
  const [twin] = buildSync({
    entryPoints,
    bundle: true,
    write: false,
    packages: "external",
    platform: "node",
    format: "esm",
  }).outputFiles;
  const hook = `export async function load(url, context, next) {
    const loaded = await next(url, context);
    return /export \\{\\s*connectPostgres/.test(loaded.source) ? { ...loaded, source: ${JSON.stringify(twin.text)} } : loaded;
  }`;
  return `import { register } from "node:module"; register(${JSON.stringify(`data:text/javascript,${encodeURIComponent(hook)}`)});`;
}

describeTargets(
  "the warehouse's T-SQL, made beside a run",
  (target) => {
    test.runIf(syntaxErrors)("is accepted by Microsoft's parser", async () => {
      const home = await homeOn(target, SPECS);
      const env = {
        NODE_OPTIONS: `--import ${pathToFileURL(home.write("twin.mjs", twinLoader()))}`,
        TSQL_FILE: home.path("sent.jsonl"),
      };
      function gateway(...args: string[]): void {
        const { status, stderr, stdout } = home.exec(args, { env });
        expect(status, stderr + stdout).toBe(0);
      }

      home.drop("p1.txt", "PARENT@NORTH", "2024-01-01", [...customers(3), "4|far too long"]);
      home.drop("p2.txt", "PARENT@NORTH", "2024-01-02", customers(3, "Ben"));
      for (const day of [1, 2]) {
        home.drop(`c${day}.txt`, "CHILD", `2024-01-0${day}`, ["ID|DAY|BOSS", `${day}|2024-01-01|1`]);
        home.drop(`e${day}.txt`, "EVENT", `2024-01-0${day}`, customers(20_000, `day ${day}`));
      }
      gateway("run");
      home.drop("again.txt", "PARENT@NORTH", "2024-01-02", customers(3, "Ben"));
      for (const [i, length] of [5, 9].entries()) {
        home.write("spec/parent.yaml", parent(length, ", TOWN: { type: text, since: 2030-01-01 }"));
        gateway("check", "--against-target", home.drop("p.txt", "PARENT@NORTH", `2024-01-0${i + 3}`, customers(3)));
        gateway("run");
      }
      home.exec(["status"], { env });

      const sent: string[] = [...new Set(readFileSync(env.TSQL_FILE, "utf8").trim().split("\n"))].map((line) =>
        JSON.parse(line),
      );
      for (const part of ["OPENJSON", "UPDATE t SET", "TRUNCATE", "ALTER COLUMN", "FETCH NEXT"])
        expect(sent.join()).toContain(part);
      expect(sent.flatMap(syntaxErrors!)).toEqual([]);
    });
  },
  ["postgres"],
);
