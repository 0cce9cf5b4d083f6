import { chmodSync, existsSync, mkdirSync, statSync } from "node:fs";
import Sqlite from "better-sqlite3";
import { describe, expect, test } from "vitest";
import { closeKeepingLogs } from "../../src/db/sqlite/keep-logs.js";
import { makeHome, type TestHome } from "../support/home.js";

const FOLDERS = ["archive", "quarantine", "data", "data/held", "data/work", "data/locks"];
const modeOf = (path: string) => (statSync(path).mode & 0o7777).toString(8);

function loadedHome(): TestHome {
  const home = makeHome();
  home.drop("a.txt", "CUSTOMER", "20090701", ["ID|NAME", "1|Ada"]);
  home.gateway("run");
  return home;
}

describe.skipIf(process.platform === "win32")("other users of the machine", () => {
  test("are kept out of a new home's records", () => {
    const home = loadedHome();
    expect(FOLDERS.map((folder) => modeOf(home.path(folder)))).toEqual(FOLDERS.map(() => "700"));
    expect(modeOf(home.path("data/control.db"))).toBe("600");
  });

  test.each([
    [0o755, "750", 0o644, "600"],
    [0o2775, "2770", 0o664, "660"],
    [0o2710, "2710", 0o640, "640"],
  ])("are kept out of an existing home, whose group keeps what it was given: %#", (folders, closed, control, own) => {
    const home = loadedHome();
    for (const folder of FOLDERS) chmodSync(home.path(folder), folders);
    chmodSync(home.path("data/control.db"), control);
    home.gateway("run");
    expect(FOLDERS.map((folder) => modeOf(home.path(folder)))).toEqual(FOLDERS.map(() => closed));
    expect(modeOf(home.path("data/control.db"))).toBe(own);
  });

  test("cannot read a backup, and a folder that was there is left as it is", () => {
    const home = loadedHome();
    mkdirSync(home.path("shared"));
    chmodSync(home.path("shared"), 0o755);
    const files = ["shared", "new"].flatMap((folder) => {
      expect(home.gateway("backup", home.path(folder)).status).toBe(0);
      return home.list(folder);
    });
    expect(files.map((file) => modeOf(home.path(file)))).toEqual(Array(6).fill("600"));
    expect([modeOf(home.path("shared")), modeOf(home.path("new"))]).toEqual(["755", "700"]);
  });

  test.each([
    [0o710, true],
    [0o700, false],
  ])("need a database's logs, which stay if a group may enter its folder: %#", (mode, stays) => {
    const home = loadedHome();
    chmodSync(home.path("data"), mode);
    const db = new Sqlite(home.path("data/ods.db")).exec("create table mine (a)");
    closeKeepingLogs(db, ["ods.db"]);
    expect(["-wal", "-shm"].map((ending) => existsSync(home.path(`data/ods.db${ending}`)))).toEqual([stays, stays]);
    expect(statSync(home.path("data/ods.db-wal"), { throwIfNoEntry: false })?.size ?? 0).toBe(0);
  });
});
