// Filling in the past. Whatever the order in which files came, the tables end as if they had come in order.
import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, it } from "vitest";
import { killing, statuses } from "../support/home.js";
import { describeTargets } from "../support/targets.js";
import { addUser, headingOf, servePage, SETTINGS, signedIn } from "../web/support.js";
import { BOOKING, bookings, day, days, FX, FX_TABLES, makeRig, named, rates, stateAfter } from "./support.js";
import type { Rig, Sent } from "./support.js";

const ALL = { action: "replace", all: true } as const;
const SPECS = { fx: FX, booking: BOOKING };
const FX_ONLY = ["ods.fx", "ods.fx_history", "imp.fx"];
const range = (from: number, to: number, ...files: ((n: number) => Sent)[]) =>
  days(to, ...files).slice((from - 1) * files.length);
const reportOf = (rig: Rig, name: string) => rig.exec(["show", String(rig.idOf(name))]).stdout;

/** Runs the last command that a message names. */
function follow(rig: Rig, message: string) {
  const words = message.split("gateway ").at(-1)!.trim().split(" ");
  return rig.gateway(...words, "--yes");
}

describeTargets("replace --all", (target) => {
  it("puts the past of a parent and its dependant in, with a correction, and records each file", async () => {
    const rig = await makeRig(target, SPECS);
    const [fix, past] = [named("fix", rates(5, "EUR|9", "USD|3")), range(1, 3, rates, bookings)];
    await rig.send(...range(4, 6, rates, bookings));
    await rig.send(named("first try", rates(2, "EUR|0")), named("cut", [...rates(3).slice(0, 3), ["RATE"]] as Sent));
    await rig.send(...past, fix);
    const before = await rig.state(...FX_TABLES);

    const { summary, files, notes, token } = await rig.preview(ALL);
    expect(summary).toContain(`loads 7 new files for ${day(1)}..${day(5)} in place of 1 loaded one`);
    expect(files.map(({ file }) => file).join(" ")).toBe("fx1 fx2 fx3 fx4 fix fx5 fx6 b1 b2 b3 b4 b5 b6");
    expect(notes[0]).toMatch(/passes over first try \(file \d+\) and 1 more/);
    expect(await rig.state(...FX_TABLES)).toEqual(before);

    await rig.repair(ALL, token);
    const inOrder = days(6, (n) => (n === 5 ? fix : rates(n)), bookings);
    expect(await rig.state(...FX_TABLES)).toEqual(await stateAfter(target, SPECS, inOrder));
    expect(rig.statuses()).toMatchObject({ fx5: "replaced", "first try": "replaced", cut: "replaced", b1: "loaded" });
    for (const name of ["fx1", "b3", "fix"]) expect(reportOf(rig, name)).toContain("replace by tester: a test");
    expect(await rig.preview(ALL)).toMatchObject({ isEmpty: true });
  });

  it("gives the history of files in order, for any that came late", async () => {
    const specs = { fx: `${FX.replace(/id: .*\n/, "").replace("snapshot", "delta")}calendar: any\nsequence: any\n` };
    const file = (n: number): Sent => [
      `fx${n}`,
      "FX",
      `${day(1 + (n >> 1))}#${1 + (n % 2)}`,
      ["CURRENCY|RATE", `C${n % 3}|${n}`, `EUR|${n >> 2}`],
    ];
    const all = Array.from({ length: 8 }, (_, n) => file(n));
    const expected = await stateAfter(target, specs, all, FX_ONLY);
    for (const order of fc.sample(fc.shuffledSubarray(all, { minLength: 8 }), { seed: 24, numRuns: 3 })) {
      const rig = await makeRig(target, specs);
      for (const sent of order) await rig.send(sent);
      expect(Object.values(rig.statuses())).toContain("quarantined");
      await rig.repair(ALL);
      expect(await rig.state(...FX_ONLY)).toEqual(expected);
    }
  });
});

describeTargets(
  "replace --all",
  (target) => {
    async function withPast(past: Sent[], spec = FX) {
      const rig = await makeRig(target, { fx: spec });
      await rig.send(rates(7), rates(8));
      await rig.send(...past);
      return rig;
    }

    it("is what the report of an early file advises, and changes nothing without --yes", async () => {
      const rig = await withPast([rates(5), rates(6)]);
      const [advice] = /gateway replace --all.*/.exec(reportOf(rig, "fx5"))!;
      expect(rig.gateway("replace", String(rig.idOf("fx5")), "--yes").stderr).toContain("fx6 has come for");
      expect(rig.gateway("replace", "--all").status).toBe(2);
      for (const wrong of [[], ["1", "--all"], ["1", "--feed", "FX"], ["--all", "--feed", "NONE"]])
        expect(rig.gateway("replace", ...wrong, "--yes").status).toBe(2);
      expect(rig.statuses().fx5).toBe("quarantined");
      expect(Object.values(statuses(follow(rig, advice)))).toEqual(Array(4).fill("loaded"));
    });

    it("names the dates that are missing, also before the spec's start, and goes on once they are skipped", async () => {
      const rig = await makeRig(target, { fx: `${FX}start: ${day(7)}\n` });
      await rig.send(rates(1));
      await rig.send(rates(7), rates(8));
      await rig.send(rates(3), rates(5), rates(6));
      expect(reportOf(rig, "fx1")).toContain("gateway replace --all --feed FX");
      const { status, stderr } = rig.gateway("replace", "--all", "--yes");
      expect([status, stderr]).toEqual([2, expect.stringContaining(`would wait for ${day(2)}, ${day(4)},`)]);
      expect(follow(rig, stderr).status).toBe(0);
      expect(rig.gateway("replace", "--all", "--yes")).toMatchObject({
        status: 0,
        stderr: expect.stringContaining("approves the dates of 4 files"),
      });
      const expected = await stateAfter(
        target,
        { fx: `${FX}calendar: any\n` },
        [1, 3, 5, 6, 7, 8].map((n) => rates(n)),
        FX_ONLY,
      );
      expect(await rig.state(...FX_ONLY)).toEqual(expected);
      await rig.rebuild("FX");
      expect(await rig.state(...FX_ONLY)).toEqual(expected);
    });

    it("does not advise skipping a date whose file has come with other columns", async () => {
      const old: Sent = ["old", "FX", 6, ["CCY|RATE", "EUR|1", "USD|3"]];
      const rig = await withPast([rates(5), old]);
      await expect(rig.preview(ALL)).rejects.toThrow(/old has come for 2009-07-06, and is quarantined/);
      rig.write("spec/fx.yaml", `${FX}calendar: any\n`);
      expect((await rig.preview(ALL)).notes[0]).toContain("This leaves out old");
      rig.write("spec/fx.yaml", FX.replace("CURRENCY: text", "CURRENCY: { type: text, aliases: [CCY] }"));
      await rig.decide("retry");
      expect((await rig.repair(ALL)).files).toMatchObject({ fx5: "loaded", old: "loaded" });
    });

    it("changes nothing while one of the files would not load, and blames only that one", async () => {
      const rig = await withPast([rates(4), rates(5, "EUR|x", "USD|3"), rates(6)]);
      const before = await rig.state(...FX_ONLY);
      const refused = rig.gateway("replace", "--all", "--yes");
      expect([refused.status, statuses(refused)]).toEqual([1, { fx5: "quarantined" }]);
      expect(await rig.state(...FX_ONLY)).toEqual(before);
      expect(reportOf(rig, "fx5")).toContain("bad-value");
      expect(reportOf(rig, "fx4")).not.toMatch(/bad-value|other-share/);
      await rig.send(named("mended", rates(5)));
      await rig.repair(ALL);
      expect(await rig.state(...FX_ONLY)).toEqual(await stateAfter(target, { fx: FX }, range(4, 8, rates), FX_ONLY));
    });

    it("takes deliveries in parts, and files that entities share, each whole", async () => {
      const share = (entity: string) =>
        `entity: ${entity}\nmode: append\ndue: never\nheader: false\nrecords: { take: "${entity},*" }\n` +
        'manifest: { name: "both-{date:yyyyMMdd}.csv" }\ncolumns: { KIND: ignore, N: integer }\n';
      const parts =
        'entity: P\nmode: append\ndue: never\nmanifest: { name: "p-{date:yyyyMMdd}-{part}of{parts}.csv" }\ncolumns: { N: integer }\n';
      const rig = await makeRig(target, { a: share("A"), b: share("B"), p: parts });
      const send = (n: number) =>
        rig.gateway(
          "load",
          rig.write(`../both-2009070${n}.csv`, `A,${n}\nB,${n}\n`),
          ...[1, 2].map((part) => rig.write(`../p-2009070${n}-${part}of2.csv`, `N\n${n}${part}\n`)),
        );
      for (const n of [3, 1, 2, 1]) send(n);
      const valuesOf = (table: string) => rig.query(`select n from ods.${table} order by _date, n`).map(({ n }) => n);
      expect(rig.gateway("replace", "--all", "--feed", "B", "--yes").stderr).toContain("loads 2 new files");
      expect(["a", "b", "p"].map(valuesOf)).toEqual([
        [1, 2, 3],
        [1, 2, 3],
        [31, 32],
      ]);
      rig.gateway("replace", "--all", "--yes");
      expect(valuesOf("p")).toEqual([11, 12, 21, 22, 31, 32]);
      expect([rig.gateway("files", "--status", "quarantined").json, rig.gateway("reconcile").status]).toEqual([[], 0]);
    });

    it("keeps to one feed, and to the files that it has listed", async () => {
      const rig = await makeRig(target, { fx: `${FX}sources: [A, B]\n` });
      const from = (source: string, n: number): Sent => [`${source}${n}`, `FX@${source}`, n, rates(n)[3]];
      await rig.send(from("A", 3), from("B", 3));
      await rig.send(from("A", 2), from("B", 2));
      const { token } = await rig.preview({ ...ALL, feed: "fx@a" });
      await rig.send(named("A2 again", from("A", 2)));
      await expect(rig.repair({ ...ALL, feed: "fx@a" }, token)).rejects.toThrow(/Ask again/);
      await rig.repair({ ...ALL, feed: "fx@a" });
      expect(rig.statuses()).toMatchObject({ "A2 again": "loaded", B2: "quarantined" });
      expect((await rig.repair({ ...ALL, feed: "FX" })).files).toEqual({ B2: "loaded", B3: "loaded" });
    });

    it("has changed all or nothing after a kill, and can be given again", async () => {
      const expected = await stateAfter(target, { fx: FX }, range(5, 8, rates), FX_ONLY);
      const counted = await withPast([rates(5), rates(6)]);
      counted.exec(["replace", "--all", "--yes"], { env: killing({ LIST_STEPS: counted.path("steps") }) });
      const steps = readFileSync(counted.path("steps"), "utf8").split("\n");
      const commit = 1 + steps.findLastIndex((step) => /^commit .*data.ods\.db/.test(step));
      for (const step of [commit, commit + 1, commit + 2, commit + 3]) {
        const rig = await withPast([rates(5), rates(6)]);
        expect(rig.exec(["replace", "--all", "--yes"], { env: killing({ KILL_AT: `${step}` }) }).status).toBeNull();
        expect(rig.gateway("replace", "--all", "--yes").status).toBe(0);
        expect(await rig.state(...FX_ONLY)).toEqual(expected);
        expect(Object.values(rig.statuses())).toEqual(Array(4).fill("loaded"));
      }
    });

    it("is on the page, for the quarantine and for an early file", async () => {
      const rig = await withPast([rates(5), rates(6)]);
      rig.write("gateway.yaml", SETTINGS);
      addUser(rig, "ops");
      const admin = await signedIn((await servePage(rig)).url, "ops");
      const offers = async (path: string) => (await admin.get(path)).text.includes('action="/files/replace-all"');
      const pages = ["/quarantine", "/quarantine?feed=FX", `/files/${rig.idOf("fx5")}`];
      expect(await Promise.all([...pages, "/quarantine?feed=OTHER"].map(offers))).toEqual([true, true, true, false]);

      const shown = await admin.outcome(admin.post("/files/replace-all", { feed: "FX" }));
      expect(shown.text).toContain("loads 2 new files");
      const done = await admin.outcome(admin.post(`${shown.path}/confirm`, { reason: "2009 came" }));
      expect(headingOf(done.text)).toMatch(/done$/);
      expect(reportOf(rig, "fx6")).toMatch(/replace by ops.*: 2009 came/);
      expect(await Promise.all(pages.map(offers))).toEqual([false, false, false]);
    });
  },
  ["sqlite"],
);
