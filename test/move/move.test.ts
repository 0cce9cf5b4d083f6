// A home moves from each kind of target to each kind of server, and goes on as if it had stayed.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { raw } from "sql-template-tag";
import { expect, it } from "vitest";
import { connect } from "../../src/db/connect.js";
import { entityTablesOf, movedTables } from "../../src/move/tables.js";
import { VERSIONS } from "../../src/warehouse/own-tables.js";
import { select } from "../conformance/support.js";
import { day, rates, type Rig } from "../repair/support.js";
import { describeTargets } from "../support/targets.js";
import { lowerThresholds } from "../support/thresholds.js";
import {
  argumentsFor,
  dump,
  ENTITY_TABLES,
  IMPORT_TABLES,
  LATER,
  livedIn,
  moveRig,
  SQLITE,
  tablesIn,
} from "./support.js";

const bytesOfOld = (rig: Rig) =>
  ["ods.db", "import.db"].map((name) =>
    createHash("sha256")
      .update(readFileSync(rig.path("data", name)))
      .digest("hex"),
  );

describeTargets(
  "a move",
  (target) => {
    it("takes along every table that the target has", async () => {
      const { config } = (await livedIn(target)).database;
      const db = await connect(config, "read");
      const moved = [...movedTables(db.dialect, await entityTablesOf(db)), VERSIONS.ods, VERSIONS.imp];
      const names = moved.map(({ table }) => `${table.area}.${table.name}`).sort();
      expect(names).toEqual(await tablesIn(db, config).finally(db.close));
    });
  },
  ["sqlite"],
);

describeTargets(
  "a move",
  (server) => {
    it("from SQLite keeps every cell, and the home then loads and repairs as one that stayed", async () => {
      lowerThresholds();
      const [rig, stayed, there] = [await livedIn(SQLITE), await livedIn(SQLITE), await server.fresh()];
      const [before, bytes] = [await dump(rig.database.config), bytesOfOld(rig)];
      for (const table of ["closings", "rejects", "ids", "skips", "pack_pages"])
        expect(before[`ods.gateway_${table}`], table).not.toEqual([]);
      expect(before["ods.sale_history"]!.join()).toContain("-12345678901234567890.0123456789");

      const moved = await rig.start([...argumentsFor(there), "--yes", "--json"]).done;
      expect(moved.status, moved.stderr).toBe(0);
      expect(moved.json).toContainEqual({ table: "ods.log", rows: 2, copied: 2 });
      expect(await dump(there.config)).toEqual(before);

      for (const home of [rig, stayed]) {
        const { files, faults } = await home.send(...LATER);
        expect(Object.values(files), faults).toEqual(LATER.map(() => "loaded"));
        await home.send(["second fix", "FX", 1, rates(1, "EUR|7", "USD|3")[3]]);
        await home.replace("second fix");
      }
      const [now, expected] = [await dump(there.config), await dump(stayed.database.config)];
      const withoutLoadIds = (rows: string[]) => rows.map((row) => row.replace(/"_load_id","\d+"/, "")).sort();
      for (const table of [...ENTITY_TABLES, ...IMPORT_TABLES, "ods.gateway_ids"])
        expect(withoutLoadIds(now[table]!), table).toEqual(withoutLoadIds(expected[table]!));
      const [repeated] = await select(there.config, "select id from ods.gateway_loads group by id having count(*) > 1");
      expect(repeated).toEqual([]);
      for (const command of ["reconcile", "doctor"]) expect((await rig.start([command]).done).status, command).toBe(0);
      expect(bytesOfOld(rig)).toEqual(bytes);
    });

    it("between servers keeps every cell, and leaves the old one as it was", async () => {
      const [rig, there] = [await livedIn(server), await server.fresh()];
      const before = await dump(rig.database.config);
      await moveRig(rig, there);
      expect(await dump(there.config)).toEqual(before);
      expect(Object.values((await rig.send(...LATER)).files)).toEqual(LATER.map(() => "loaded"));
      expect(await dump(rig.database.config)).toEqual(before);
    });

    it("goes on from the rows that it had committed, unless a load has changed them since", async () => {
      lowerThresholds();
      const [rig, there] = [await livedIn(SQLITE), await server.fresh()];
      const cutAt = (name: string) => (table: string, stage: string, done: number) => {
        if (table === name && stage === "copying" && done > 2) throw new Error("cut");
      };
      await expect(moveRig(rig, there, cutAt("ods.sale_history"))).rejects.toThrow(/cut.\nThe home keeps its target/);
      await rig.send(rates(5, "GBP|6", "EUR|4.3"));
      rig.write("spec/log.yaml", "entity: LOG\nmode: append\ncalendar: any\ncolumns: { TEXT: text, MORE: date }\n");
      await rig.send(["log2", "LOG", 2, ["TEXT|MORE", `more|${day(2)}`]]);

      const before = await dump(rig.database.config);
      expect(await moveRig(rig, there)).toMatchObject({
        "ods.booking": 0,
        "ods.fx_history": before["ods.fx_history"]!.length,
        "ods.log": 3,
        "ods.sale_history": before["ods.sale_history"]!.length - 2,
      });
      expect(await dump(there.config)).toEqual(before);
      const twice = "insert into ods.booking (id) select id from ods.booking";
      const db = await connect(there.config, "ods");
      const refused = await db.execute(raw(twice)).catch(db.dialect.errorKindOf).finally(db.close);
      expect(refused).toBe("repeated key");
    });
  },
  ["postgres", "citus", "mssql"],
);
