// What a move refuses, and what it leaves behind when it is refused, killed or overtaken.
import { chmodSync, cpSync, readFileSync, statSync } from "node:fs";
import Sqlite from "better-sqlite3";
import { expect, it } from "vitest";
import { decisionsBefore } from "../../src/control/decisions.js";
import type { ServerConfig } from "../../src/db/database.js";
import { withLock } from "../../src/home/locks.js";
import { run } from "../../src/operations/run.js";
import { waitFor } from "../../src/operations/wait.js";
import { runScript } from "../conformance/support.js";
import { day, FX, makeRig, rates, textOf, type Rig } from "../repair/support.js";
import { killing, makeHome, statuses } from "../support/home.js";
import { administer, describeTargets, withUrl, type FreshTarget } from "../support/targets.js";
import { SETTINGS, servePage } from "../web/support.js";
import { argumentsFor, dump, moveRig, SQLITE } from "./support.js";

const urlOf = ({ config }: FreshTarget) => (config as ServerConfig).url;
const settingsOf = (rig: Rig) => readFileSync(rig.path("gateway.yaml"), "utf8");
const moves = (rig: Rig) =>
  decisionsBefore(rig.open(), Infinity, 100).flatMap(({ action, subject, reason }) =>
    action === "move" ? `${subject}: ${reason}` : [],
  );

describeTargets(
  "a move",
  (server) => {
    async function ready(spec = FX) {
      const rig = await makeRig(SQLITE, { fx: spec });
      await rig.send(rates(1), rates(2));
      const there = await server.fresh();
      return { rig, there, move: (...more: string[]) => rig.gateway(...argumentsFor(there), "--yes", ...more) };
    }

    it("shows what it would copy, changes nothing without --yes, and is recorded once", async () => {
      const { rig, there, move } = await ready();
      await rig.byHand("imp", "alter table imp.fx add column mine text");
      const asked = rig.exec(argumentsFor(there));
      expect(asked.status).toBe(2);
      expect(asked.stdout).toMatch(/ods.fx_history: 3 rows.*with 2 loads.*columns of yours: imp.fx.mine/s);
      expect([await dump(there.config), settingsOf(rig)]).toEqual([{}, ""]);

      expect(move("--reason", "outgrown").status).toBe(0);
      expect(move()).toMatchObject({ status: 0, stderr: expect.stringContaining("already") });
      expect(moves(rig)).toEqual([expect.stringMatching(/SQLite under data\/ to postgres:.*outgrown/)]);
      expect(rig.gateway("backup", rig.path("../backup")).json).toHaveLength(1);

      rig.write("gateway.yaml", "");
      expect((await rig.send(rates(3))).faults).toContain("bound to its target");
    });

    it("is what an admin is told to do who has changed gateway.yaml first", async () => {
      const { rig, there, move } = await ready();
      rig.write("gateway.yaml", there.yaml);
      expect((await rig.send(rates(3))).faults).toContain("gateway move --to URL");
      expect(move().status).toBe(0);
      expect([settingsOf(rig), statuses(rig.gateway("run"))]).toEqual([there.yaml, { fx3: "loaded" }]);
    });

    it("keeps the rest of gateway.yaml, and puts no password there or in any message", async () => {
      const { rig, there } = await ready();
      const before = "# ours\ntarget:\n  schemas: { imp: landing, ods: history } # agreed\nsettle: 1s\n";
      chmodSync(rig.write("gateway.yaml", before), 0o640);
      const url = withUrl(urlOf(there), { password: "s3cret" });
      const { status, stdout, stderr } = rig.exec(["move", "--to", url, "--yes"]);
      expect(status, stderr).toBe(0);
      expect([stdout, stderr, settingsOf(rig), ...moves(rig)].join()).not.toContain("s3cret");
      expect(settingsOf(rig).replace(/ {2}(url|creds): .*\n/g, "")).toBe(before);
      expect(statSync(rig.path("gateway.yaml")).mode & 0o777).toBe(0o640);
      expect(rig.query("select count(*) as n from history.fx_history")).toEqual([{ n: 3 }]);

      const next = await server.fresh();
      expect(rig.gateway(...argumentsFor(next), "--yes").status).toBe(0);
      expect(settingsOf(rig)).not.toContain("creds");
    });

    it("refuses a database that has other rows, and deletes none of them", async () => {
      const { rig, there, move } = await ready();
      const other = await makeRig(server, { fx: FX }, there);
      await other.send(rates(7));
      const theirs = await dump(there.config);
      expect(move()).toMatchObject({ status: 2, stderr: expect.stringContaining("The new target is in use") });
      expect(await dump(there.config)).toEqual(theirs);

      const users = await server.fresh();
      await administer(urlOf(users), "create schema imp; create table imp.fx as select 1 as mine");
      expect(rig.gateway(...argumentsFor(users), "--yes").stderr).toContain("imp.fx has rows");

      const begun = await server.fresh();
      const cut = () => expect.fail("cut");
      await expect(moveRig(rig, begun, cut)).rejects.toThrow("cut");
      await (await makeRig(server, { fx: FX }, begun)).send(rates(7));
      await expect(moveRig(rig, begun)).rejects.toThrow("The new target is in use");
      expect(settingsOf(rig)).toBe("");
    });

    it("refuses its own target under another name, and bad addresses", async () => {
      const { rig, there, move } = await ready();
      move();
      const refusal = (...words: string[]) => {
        const { status, stderr } = rig.gateway("move", "--yes", "--to", ...words);
        return `${status} ${stderr}`;
      };
      expect(refusal(withUrl(urlOf(there), { hostname: "localhost" }))).toMatch(/^2 .*under another name/);
      expect(refusal("mysql://u:s3cret@127.0.0.1/db")).toMatch(/^2 (?!.*s3cret).*must be an address that starts with/);
      expect(refusal("mssql://127.0.0.1/db", "--distributed")).toMatch(/^2 .*distributed needs a postgres/);
      expect(refusal(urlOf(await server.fresh()), "--creds", "none")).toMatch(/^2 .*no credential "none"/);
      expect(refusal(withUrl(urlOf(there), { pathname: "absent" }))).toMatch(/^3 .*Cannot connect/);
    });

    it("does not switch where a copy differs", async () => {
      const { rig, there, move } = await ready();
      await rig.byHand("ods", "update ods.fx_history set rate = 1.23456 where currency = 'USD'");
      expect(move()).toMatchObject({ status: 3, stderr: expect.stringMatching(/fx_history differs.*reconcile FX/) });
      await rig.rebuild("FX");

      await administer(
        urlOf(there),
        "create function shout() returns trigger language plpgsql as 'begin new.file = upper(new.file); return new; end'",
        "create trigger shout before insert on ods.gateway_loads for each row execute function shout()",
      );
      expect(move().stderr).toContain("ods.gateway_loads differs");
      expect([settingsOf(rig), moves(rig)]).toEqual(["", []]);
      await administer(urlOf(there), "drop function shout cascade");
      expect(move().status).toBe(0);
    });

    it("does not switch where another home has loaded meanwhile, and lets that one follow", async () => {
      const rig = await makeRig(server, { fx: FX });
      const other = await makeRig(server, { fx: FX }, rig.database);
      await rig.send(rates(1));
      await other.send(rates(2));
      const there = await server.fresh();
      expect(rig.gateway(...argumentsFor(there)).stderr).toContain("Another home loads into the old target");
      let loads = 1;
      const overtake = (table: string) =>
        table === "imp.fx" && loads-- > 0 && other.gateway("load", other.write("../3", textOf(rates(3))));
      await expect(moveRig(rig, there, overtake)).rejects.toThrow("Another gateway has changed the old target");

      await moveRig(rig, there);
      await administer(urlOf(there), "update imp.fx set rate = -rate");
      await expect(moveRig(other, there)).rejects.toThrow("imp.fx differs");
      await administer(urlOf(there), "update imp.fx set rate = -rate");
      expect(new Set(Object.values(await moveRig(other, there)))).toEqual(new Set([0]));
      expect([(await other.send(rates(4))).files, (await rig.send(rates(5))).files]).toEqual([
        { fx4: "loaded" },
        { fx5: "loaded" },
      ]);
    });

    it("says what to do about a key or a name that only SQLite takes", async () => {
      const { rig, move } = await ready();
      await rig.send(rates(3, "EUR|1", "USD|3", `${"k".repeat(201)}|1`));
      expect(move()).toMatchObject({ status: 2, stderr: expect.stringMatching(/line 5 of load 3.*201.*rebuild FX/) });
      rig.write("spec/fx.yaml", FX.replace("CURRENCY: text", "CURRENCY: { type: text, length: 300 }"));
      await rig.rebuild("FX");
      rig.write("spec/x.yaml", "entity: X\nmode: append\ncolumns: { XMIN: text }\n");
      expect(move().stderr).toMatch(/would not suit.*XMIN is a name that PostgreSQL keeps/);
      rig.write("spec/x.yaml", "entity: X\nmode: append\ncolumns: { X_MIN: text }\n");
      expect(move().status).toBe(0);
    });

    it("leaves a home that loads into one target or the other after a kill at any step", async () => {
      const everyWrite = { EVERY_WRITE: "1" };
      const counted = await ready();
      const listing = { ...killing({ LIST_STEPS: counted.rig.path("steps") }), ...everyWrite };
      counted.rig.exec([...argumentsFor(counted.there), "--yes"], { env: listing });
      const steps = readFileSync(counted.rig.path("steps"), "utf8").trimEnd().split("\n");
      const switched = 1 + steps.findIndex((step) => /^rename .*gateway.yaml/.test(step));
      const copying = 1 + steps.findIndex((step) => step.startsWith("copy"));
      expect(Math.min(switched, copying)).toBeGreaterThan(0);

      for (const step of [3, copying - 1, copying + 1, switched - 1, switched, switched + 1, steps.length]) {
        const { rig, there, move } = await ready();
        const env = { ...killing({ KILL_AT: `${step}` }), ...everyWrite };
        expect(rig.exec([...argumentsFor(there), "--yes"], { env }).status, `step ${step}`).toBeNull();
        expect((await rig.send(rates(3))).files).toEqual({ fx3: "loaded" });
        const old = new Sqlite(rig.path("data/ods.db"));
        expect(old.prepare("select count(*) from gateway_loads").pluck().get()).toBe(step > switched ? 2 : 3);
        old.close();

        expect(move().status).toBe(0);
        expect(await rig.rows("select _load_id as id from ods.fx order by currency")).toMatchObject([{}, { id: 1 }]);
        expect([rig.gateway("reconcile").status, moves(rig).length, settingsOf(rig)]).toEqual([
          0,
          1,
          expect.stringContaining(urlOf(there)),
        ]);
      }
    });

    it("can be taken back with a backup from before it, and no later file is lost", async () => {
      const { rig, there } = await ready();
      const gateway = (...words: string[]) => expect(rig.exec(words).status, words[0]).toBe(0);
      gateway("backup", "../backup");
      gateway(...argumentsFor(there), "--yes");
      gateway("load", rig.write("../fx3", textOf(rates(3))));

      // The test's own connection to control.db must not see it restored.
      const restored = makeHome({});
      cpSync(rig.dir, restored.dir, { recursive: true, filter: (path) => !/control\.db|gateway\.yaml/.test(path) });
      cpSync(rig.path("../backup/control.db"), restored.path("data/control.db"));
      expect(restored.gateway("rebuild", "FX", "--yes").status).toBe(0);
      const versions = "select fx_id, rate, _valid_from from ods.fx_history order by fx_id, rate";
      expect(restored.query(versions)).toEqual(rig.query(versions));
    });

    it("fills the tables that a DBA has made, with an account that may only read and write them", async () => {
      const { rig, there } = await ready();
      const scratch = makeHome({ "spec/fx.yaml": FX, "gateway.yaml": there.yaml });
      await runScript(there.config, scratch.exec(["ddl"]).stdout);
      const username = `mover_${process.pid}`;
      await administer(
        urlOf(there),
        `create role ${username} login password 's3cret'; grant usage on schema imp, ods to ${username}`,
        `grant select, insert, update, delete on all tables in schema imp, ods to ${username}`,
        `grant usage on all sequences in schema ods to ${username}`,
      );
      const moved = rig.gateway("move", "--to", withUrl(urlOf(there), { username, password: "s3cret" }), "--yes");
      expect(moved.status, moved.stderr).toBe(0);
      expect(statuses(rig.gateway("load", rig.write("../fx3", textOf(rates(3)))))).toEqual({ fx3: "loaded" });
    });

    it("refuses a proved copy once the old target has gone on", async () => {
      const { rig, there } = await ready();
      rig.exec([...argumentsFor(there), "--yes"], { env: killing({ KILL_AT: "rename" }) });
      await rig.send(rates(3));
      rig.write("gateway.yaml", there.yaml);
      expect((await rig.send(rates(4))).faults).toContain("bound to its target");
    });

    it("is followed by a pass that waited for it, by serve and by wait", async () => {
      const { rig, there } = await ready();
      rig.write("gateway.yaml", SETTINGS);
      const opened = rig.open();
      await servePage(rig);
      const waiting = waitFor(opened, { feed: "FX", date: day(4), timeout: "100s" }, () => {});
      await withLock(opened, "collect", async () => {
        expect((await rig.call(...argumentsFor(there), "--yes")).status).toBe(0);
        rig.write("inbox/fx3", textOf(rates(3)));
      });
      expect(await run(opened, { onFile() {} })).toEqual([]);
      rig.write("inbox/fx4", textOf(rates(4)));
      expect((await waiting).feeds).toMatchObject([{ status: "loaded" }]);
      expect(await administer(urlOf(there), 'select max("date") as last from ods.gateway_loads')).toEqual([
        { last: day(4) },
      ]);
      expect(rig.gateway("alerts", "--all").json).toEqual([]);
    });
  },
  ["postgres"],
);
