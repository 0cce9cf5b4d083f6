import { spawnSync } from "node:child_process";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { expect, it } from "vitest";
import { GATEWAY, killing, until } from "../support/home.js";
import { describeTargets } from "../support/targets.js";
import { BOOKING, bookings, day, days, FX, FX_TABLES, makeRig, named, rates, stateAfter, textOf } from "./support.js";

const SPECS = { fx: FX, booking: BOOKING };
const FIX = named("fix", rates(2, "EUR|5", "USD|3"));
const CORRECTED = [rates(1), FIX, rates(3), ...days(3, bookings)];

/** Enough rows for a feed's baseline to be packed. */
const large = (n: number, changed = n) =>
  rates(n, ...Array.from({ length: 25_000 }, (_, i) => `C${i}|${i === changed ? 2 : 1}`));

describeTargets(
  "repairs",
  (target) => {
    it("that run at once with each other and with loads each happen once", async () => {
      const rig = await makeRig(target, SPECS);
      await rig.send(...days(3, rates, bookings));
      await rig.send(FIX);
      for (const file of [rates(4), bookings(4)]) rig.write(`inbox/${file[0]}`, textOf(file));
      const replace = ["replace", String(rig.idOf("fix")), "--yes"];
      const commands = [replace, replace, ["run"], ["rebuild", "FX", "--yes"], ["files"]];
      const results = await Promise.all(commands.map((command) => rig.start(command).done));
      expect(results.map(({ status }) => status).sort(), results.map(({ stderr }) => stderr).join()).toEqual([
        0, 0, 0, 0, 2,
      ]);
      expect(await rig.state(...FX_TABLES)).toEqual(
        await stateAfter(target, SPECS, [...CORRECTED, rates(4), bookings(4)]),
      );
    });

    it("of a large feed leave a baseline that the next loads can trust", async () => {
      const rig = await makeRig(target, { fx: FX });
      await rig.send(large(1), large(2), large(3));
      await rig.send(named("fix", large(2, 3)));
      const { views } = await rig.replace("fix");
      expect(views.map(({ counts }) => counts?.updated)).toEqual([undefined, 2, 0]);
      await rig.rewind("FX", 1);
      expect((await rig.send(named("same", large(2, 1)))).views).toMatchObject([{ counts: { unchanged: 25_000 } }]);
    });
  },
  ["sqlite", "postgres"],
);

describeTargets(
  "repairs",
  (target) => {
    it.skipIf(process.platform === "win32")("on a full disk lose nothing, and end once there is room", async () => {
      const rig = await makeRig(target, { fx: FX });
      const withLittleRoom = (...args: string[]) =>
        spawnSync("sh", ["-c", 'ulimit -f 1500; exec "$@"', "sh", process.execPath, GATEWAY, ...args], {
          env: rig.env,
          encoding: "utf8",
        });
      rig.write("inbox/fx1", textOf(large(1)));
      expect(withLittleRoom("run").status).toBe(3);
      expect(rig.statuses()).toEqual({ fx1: "held" });
      await rig.send(large(2), large(3));
      await rig.send(named("fix", large(1, 9)));
      const before = await rig.state();

      expect(withLittleRoom("replace", String(rig.idOf("fix")), "--yes").status).toBe(3);
      expect(withLittleRoom("backup", rig.path("../backup")).status).toBe(3);
      expect(rig.list("../backup")).toEqual([]);
      expect(await rig.state()).toEqual(before);
      await rig.run();
      if (rig.statuses().fix !== "loaded") await rig.replace("fix");
      expect(rig.statuses()).toEqual({ fx1: "replaced", fx2: "loaded", fx3: "loaded", fix: "loaded" });
      expect(await rig.rows("select currency from ods.fx_history where rate = 2 order by _valid_from")).toEqual(
        ["C9", "C2", "C3"].map((currency) => ({ currency })),
      );
    });

    it("that a crash cut short wait out a locked database, and serve finishes them", async () => {
      const rig = await makeRig(target, SPECS);
      await rig.send(...days(3, rates, bookings));
      await rig.send(FIX);
      const before = await rig.state(...FX_TABLES);
      const killAtCommitOf = (file: string) =>
        rig.exec(["replace", String(rig.idOf("fix")), "--yes"], {
          env: killing({ KILL_AT: `commit ${rig.path(file)}` }),
        });
      expect(killAtCommitOf("data/import.db").status).toBeNull();
      const intruder = new Sqlite(rig.path("data/ods.db")).exec("begin immediate");
      expect(await rig.start(["run"]).done).toMatchObject({ status: 3, stderr: expect.stringContaining("locked") });
      intruder.close();
      expect(await rig.state(...FX_TABLES)).not.toEqual(before);

      rig.write("gateway.yaml", "web: { port: 0 }");
      rig.start(["serve"]);
      await until(() => rig.statuses().fix === "loaded" && rig.statuses().b3 === "loaded");
      expect(await rig.state(...FX_TABLES)).toEqual(await stateAfter(target, SPECS, CORRECTED));
    });

    it("a backup that is asked for during loads holds databases that agree", async () => {
      const rig = await makeRig(target, { fx: FX });
      await rig.send(large(1));
      for (const n of [2, 3, 4]) rig.write(`inbox/fx${n}`, textOf(large(n)));
      const loading = rig.start(["run"]);
      await until(() => rig.statuses().fx2 === "loaded");
      expect((await rig.start(["backup", "../backup"]).done).status).toBe(0);
      await loading.done;

      const ask = (name: string, sql: string) => {
        const db = new Sqlite(join(rig.path("../backup"), name), { readonly: true });
        expect(db.pragma("integrity_check", { simple: true })).toBe("ok");
        const answer = db.prepare(sql).pluck().get();
        db.close();
        return answer;
      };
      expect(ask("ods.db", "select max(date) from gateway_loads")).toBe(day(4));
      expect(ask("control.db", "select max(date) from files where status = 'loaded'")).toBe(day(4));
      expect(ask("import.db", "select currency from fx where rate = 2")).toBe("C4");
      expect(rig.gateway("backup", "../backup")).toMatchObject({
        status: 2,
        stderr: expect.stringContaining("overwrites nothing"),
      });
    });
  },
  ["sqlite"],
);
