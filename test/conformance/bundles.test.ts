import { renameSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { describeTargets } from "../support/targets.js";
import { deliveryHome, fates, text, zipOf } from "./deliveries.js";

const spec = (entity: string, columns: string, share: string, name = "net-{date}.zip") => `entity: ${entity}
mode: snapshot
key: [ID]
due: never
columns: { ID: integer, ${columns} }
manifest: { name: "${name}" }
${share}`;
const SPECS = {
  // The child's name sorts first, so that only its lookup can put it last.
  call: spec("CALL", "STOP: { type: integer, references: STOP }", "member: calls.txt"),
  stop: spec("STOP", "NAME: text", "member: stops.txt"),
};
const net = (day: number, stops: string[], calls: string[] | null) => ({
  [`net-2026120${day}.zip`]: zipOf({
    "stops.txt": text("ID,NAME", ...stops),
    "readme.txt": "Not for loading.",
    ...(calls && { "calls.txt": text("ID,STOP", ...calls) }),
  }),
});
const byEntity = (files: any[]) => Object.fromEntries(files.map((file) => [file.entity, fates([file])[0]]));
const idOf = (files: any[], entity: string) => String(files.find((file) => file.entity === entity).id);
const LOADED = { STOP: "loaded", CALL: "loaded" };
const STOPS = "select id, name from ods.stop order by id";

describeTargets("one file for several entities", (target) => {
  test("each entity takes its member, parents first", async () => {
    const home = await deliveryHome(target, SPECS);
    expect(byEntity(home.send(net(1, ["1,Quay"], ["7,1"])))).toEqual(LOADED);
    expect(await home.cells("select id, stop from imp.call")).toEqual(["7 1"]);
    expect(byEntity(home.send(net(1, ["1,Quay"], ["7,1"])))).toEqual({ STOP: "duplicate", CALL: "duplicate" });
    await home.expectSound("STOP", STOPS);
    await home.expectSound("CALL", "select id, stop from ods.call");
  });

  test("a bad or missing member changes no table, and a resend takes the place of every share", async () => {
    const home = await deliveryHome(target, SPECS);
    home.send(net(1, ["1,Quay"], ["7,1"]));
    expect(byEntity(home.send(net(2, ["1,Mill"], ["7,9"])))).toEqual({
      STOP: "quarantined other-share",
      CALL: "quarantined no-parent",
    });
    const missing = home.send(net(2, ["1,Mill"], null));
    expect(missing.map(({ status }) => status)).toEqual(["quarantined", "quarantined"]);
    expect(JSON.stringify(missing)).toContain("calls.txt");
    expect([await home.cells(STOPS), await home.cells(STOPS.replace("ods", "imp"))]).toEqual([["1 Quay"], ["1 Quay"]]);
    expect(await home.cells("select count(*) as n from ods.gateway_loads")).toEqual(["2"]);
    expect(byEntity(home.send(net(2, ["1,Mill"], ["7,1"])))).toEqual(LOADED);
    expect(home.list("quarantine")).toEqual([]);
  });

  test("the report names the member that has a bad row or no row of names", async () => {
    const home = await deliveryHome(target, SPECS);
    const reportOf = (files: any[]) => home.exec(["show", idOf(files, "CALL")]).stdout;
    expect(reportOf(home.send(net(1, ["1,Quay"], ["x,1"])))).toContain("calls.txt, line 2, ID: ");
    const empty = zipOf({ "stops.txt": text("ID,NAME", "1,Quay"), "calls.txt": "" });
    expect(reportOf(home.send({ "net-20261201.zip": empty }))).toContain("calls.txt: The file ");
  });

  test("a spec has no share in a file from before its start", async () => {
    const home = await deliveryHome(target, SPECS);
    const refused = home.send(net(1, ["1,Quay"], null));
    home.write("spec/call.yaml", `${SPECS.call}\nstart: 2026-12-02`);
    expect(byEntity(home.ok("retry", idOf(refused, "CALL")))).toEqual({ STOP: "loaded" });
    expect(byEntity(home.send(net(2, ["1,Quay"], ["7,1"])))).toEqual(LOADED);
    const corrected = home.send(net(1, ["1,Mill"], null));
    expect(byEntity(corrected)).toEqual({ STOP: "quarantined date-passed" });
    home.ok("replace", idOf(corrected, "STOP"), "--yes");
    expect(await home.cells("select name from ods.stop_history order by _valid_from")).toEqual(["Mill", "Quay"]);
    expect([home.list("quarantine"), home.list("data/held")]).toEqual([[], []]);
    await home.expectSound("CALL", "select id, stop from ods.call");
  });

  test("the shares are held, approved and discarded together", async () => {
    const home = await deliveryHome(target, SPECS);
    home.send(net(1, ["1,Quay"], ["7,1"]));
    expect(byEntity(home.send(net(3, ["1,Mill"], ["8,1", "7,1"])))).toEqual({
      STOP: "held date-gap",
      CALL: "held date-gap",
    });
    const first = home.send(net(2, ["1,Dock"], []));
    expect(byEntity(home.ok("discard", idOf(first, "STOP"), "--reason", "empty"))).toMatchObject({
      CALL: "discarded mass-delete",
    });
    const second = home.send(net(2, ["1,Dock"], []));
    expect(fates(home.ok("approve", idOf(second, "CALL")))).toEqual(Array(4).fill("loaded"));
  });

  test("replace and rewind act on every share", async () => {
    const home = await deliveryHome(target, SPECS);
    home.send({ ...net(1, ["1,Quay"], ["7,1"]), ...net(2, ["1,Quay", "2,Mill"], ["7,1"]) });
    const corrected = home.send(net(1, ["1,Quay", "3,Dock"], ["7,3"]));
    home.ok("replace", idOf(corrected, "CALL"), "--yes");
    home.ok("rewind", "CALL", "2026-12-01", "--yes");
    expect([await home.cells(STOPS), await home.cells("select stop from ods.call")]).toEqual([
      ["1 Quay", "3 Dock"],
      ["3"],
    ]);
    expect(byEntity(home.ok("retry", "--all", "--feed", "STOP"))).toEqual(LOADED);
  });

  test("one skip, and one unskip, is for every share", async () => {
    const home = await deliveryHome(target, SPECS);
    home.send({ ...net(1, ["1,Quay"], ["7,1"]), ...net(3, ["1,Mill"], ["7,1"]) });
    home.ok("skip", "STOP", "2026-12-04", "--reason", "a slip", "--yes");
    home.ok("unskip", "CALL", "2026-12-04", "--reason", "a slip", "--yes");
    expect(await home.cells("select entity from ods.gateway_skips")).toEqual([]);
    expect(byEntity(home.ok("skip", "STOP", "2026-12-02", "--reason", "lost", "--yes"))).toEqual(LOADED);
  });

  test("a replacement that would not load goes back to the quarantine whole", async () => {
    const home = await deliveryHome(target, SPECS);
    const bad = home.send(net(1, ["1,Quay"], ["7,9"]));
    home.send(net(1, ["1,Quay"], ["7,1"]));
    home.ok("replace", idOf(bad, "STOP"), "--yes");
    expect(byEntity(home.ok("files", "--status", "quarantined"))).toEqual({
      STOP: "quarantined other-share",
      CALL: "quarantined no-parent",
    });
  });

  test("a forced replacement leaves out all of a later file of which one share would not load again", async () => {
    const home = await deliveryHome(target, { ...SPECS, call: SPECS.call.replace("snapshot", "append") });
    home.send({ ...net(1, ["1,Quay"], ["7,1"]), ...net(2, ["1,Mill"], ["8,1"]) });
    const corrected = home.send(net(1, ["1,Quay", "2,Dock"], ["8,2"]));
    home.ok("replace", idOf(corrected, "STOP"), "--yes", "--force");
    expect(await home.cells(STOPS)).toEqual(["1 Quay", "2 Dock"]);
    expect(home.ok("files", "--status", "quarantined")).toMatchObject(Array(2).fill({ date: "2026-12-02" }));
  });

  test("so does a forced rebuild of one of its entities", async () => {
    const home = await deliveryHome(target, SPECS);
    home.send({ ...net(1, ["1,Quay"], ["7,1"]), ...net(2, ["1,Mill"], ["7,1", "80,1"]) });
    home.write("spec/call.yaml", SPECS.call.replace("ID: integer", "ID: { type: integer, max: 9 }"));
    home.ok("rebuild", "CALL", "--yes", "--force");
    expect(await home.cells(STOPS)).toEqual(["1 Quay"]);
    home.write("spec/call.yaml", SPECS.call);
    expect(byEntity(home.ok("retry", "--all"))).toEqual(LOADED);
  });

  describe("with several files a date", () => {
    const numbered = (sequence: string, name: string) =>
      Object.fromEntries(
        Object.entries(SPECS).map(([file, text]) => [file, `${text.replace("{date}", name)}\nsequence: ${sequence}`]),
      );
    const nth = (number: number, stops: string[], calls: string[]) => ({
      [`net-20261201-${number}.zip`]: Object.values(net(1, stops, calls))[0]!,
    });

    test("a share looks up the parent that came with it, and a skipped number is skipped for both", async () => {
      const home = await deliveryHome(target, numbered("daily", "{date}-{seq}"));
      home.send(nth(1, ["1,Quay", "2,Mill"], ["7,1", "8,2"]));
      home.send(nth(3, ["1,Quay"], ["7,1"]));
      expect(fates(home.ok("skip", "CALL", "20261201#2", "--reason", "lost", "--yes"))).toEqual(["loaded", "loaded"]);
      expect(home.ok("status").map(({ stale }) => stale)).toEqual([false, false]);
      for (const entity of ["CALL", "STOP"])
        await home.expectSound(entity, "select id, stop, _valid_to from ods.call_history order by id");
    });

    test("by arrival, it is a duplicate only if every share is", async () => {
      const home = await deliveryHome(target, numbered("any", "{date}"));
      const sent = [["7,1"], ["7,1", "8,1"], ["7,1", "8,1"]].flatMap((calls) => home.send(net(1, ["1,Quay"], calls)));
      expect(sent.map(({ status, sequence }) => `${status} ${sequence}`)).toEqual(
        ["loaded 1", "loaded 2", "duplicate 2"].flatMap((fate) => [fate, fate]),
      );
    });
  });

  test("no share loads while another's spec is broken", async () => {
    const home = await deliveryHome(target, { ...SPECS, call: `${SPECS.call}\nmod: x` });
    home.write("inbox/net-20261201.zip", Object.values(net(1, ["1,Quay"], ["7,1"]))[0]!);
    expect(home.gateway("run").json).toMatchObject([{ status: "held" }]);
    home.write("spec/call.yaml", SPECS.call);
    expect(byEntity(home.send())).toEqual(LOADED);
  });

  test("a line that no spec takes stops the file, until a spec does or one share's copy is mended", async () => {
    const typed = (entity: string, type: string) =>
      spec(entity, "KIND: text", `header: false\nrecords: { take: "*,${type}" }`, "mix-{date}.csv");
    const home = await deliveryHome(target, { a: typed("A", "a"), b: typed("B", "b") });
    const refused = home.send({ "mix-20261201.csv": text("1,a", "2,b", "3,c") });
    expect(byEntity(refused)).toEqual({ A: "quarantined row-shape", B: "quarantined other-share" });
    home.write("spec/c.yaml", typed("C", "c"));
    expect(byEntity(home.ok("retry", idOf(refused, "B")))).toEqual({ A: "loaded", B: "loaded", C: "loaded" });

    const next = home.send({ "mix-20261202.csv": text("1,a", "2,b", "3,c", "4,?") });
    const copy = home.list("quarantine").find((path) => path.endsWith(".csv"))!;
    renameSync(home.write("mended.csv", text("1,a", "2,b", "3,c", "4,c")), home.path(copy));
    expect(fates(home.ok("retry", idOf(next, "A")))).toEqual(Array(3).fill("loaded"));
    expect(await home.cells("select id from ods.c order by id")).toEqual(["3", "4"]);
  });

  test("more large members than SQLite can attach files", async () => {
    const names = Array.from({ length: 12 }, (_, at) => `T${at}`);
    const home = await deliveryHome(
      target,
      Object.fromEntries(names.map((name) => [name, spec(name, "V: text", `member: ${name}.csv`)])),
    );
    const member = text("ID,V", ...Array.from({ length: 600 }, (_, id) => `${id},v`));
    const zip = zipOf(Object.fromEntries(names.map((name) => [`${name}.csv`, member])));
    expect(fates(home.send({ "net-20261201.zip": zip }))).toEqual(Array(12).fill("loaded"));
    expect(await home.cells("select count(*) as n from imp.t9")).toEqual(["600"]);
  });
});
