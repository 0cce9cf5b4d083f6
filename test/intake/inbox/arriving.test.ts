import { execFileSync } from "node:child_process";
import { appendFileSync, closeSync, linkSync, mkdirSync, openSync, readFileSync, rmSync } from "node:fs";
import { chmodSync, symlinkSync, truncateSync, utimesSync, writeFileSync, writeSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, it } from "vitest";
import { CUSTOMER_SPEC, GATEWAY, makeHome, stamped, statuses } from "../../support/home.js";

const ROWS = ["ID|NAME", "1|Ada", "2|Ben"];
const homeWith = (settings: string, spec = CUSTOMER_SPEC) =>
  makeHome({ "spec/c.yaml": spec, "gateway.yaml": settings });

describe("a file in an inbox", () => {
  it("is taken at once when it matches its hash, and archived byte for byte", () => {
    const home = homeWith("settle: 1h\nstall: 1h");
    home.drop("cust.txt", "CUSTOMER", "20090701", ROWS);
    const { status, json } = home.gateway("run");
    expect(json).toEqual([
      {
        ...{ id: 1, file: "cust.txt", entity: "CUSTOMER", source: null, date: "2009-07-01", status: "loaded" },
        counts: { received: 2, inserted: 2, updated: 0, unchanged: 0, duplicates: 0, rejected: 0, deleted: 0 },
        problems: [],
      },
    ]);
    expect(status).toBe(0);
    expect([...home.list("inbox"), ...home.list("data/held")]).toEqual([]);
    expect(home.list("archive").map((path) => readFileSync(home.path(path), "utf8"))).toEqual([
      stamped("CUSTOMER", "20090701", ROWS),
    ]);
  });

  it("without a hash is taken after settle, however old its time says it is", () => {
    const home = homeWith("settle: 1s");
    utimesSync(home.write("inbox/a.txt", "CUSTOMER|20090701|1\nID|NAME\n1|Ada\n"), 0, 0);
    const startedAt = Date.now();
    expect(statuses(home.gateway("run"))).toEqual({ "a.txt": "loaded" });
    expect(Date.now() - startedAt).toBeGreaterThan(1000);
  });

  it("is never loaded short when its writer pauses inside the last value", () => {
    const home = homeWith("settle: 0s");
    const path = home.write("inbox/a.txt", "CUSTOMER|20090701|2\nID|NAME\n1|Ada\n2|Be");
    for (const result of [home.gateway("run"), home.gateway("run")]) {
      expect(result).toMatchObject({ status: 0, json: [{ id: 1, status: "arriving", entity: "CUSTOMER" }] });
    }
    appendFileSync(path, "nedict\n");
    expect(home.gateway("run").json).toMatchObject([{ id: 1, status: "loaded" }]);
    expect(home.query("select name from ods.customer where id = 2")).toEqual([{ name: "Benedict" }]);
  });

  it("that may be cut short is judged after stall, counted across runs", async () => {
    const home = homeWith("settle: 0s\nstall: 2s");
    home.write("inbox/empty.txt", "");
    home.write("inbox/few.txt", "CUSTOMER|20090702|3\nID|NAME\n1|Ada\n");
    home.write("inbox/hash.txt", stamped("CUSTOMER", "20090703", ROWS).replace("Ben", "Bob"));
    home.write("inbox/unended.txt", "CUSTOMER|20090701|1\nID|NAME\n1|Ada");
    expect(Object.values(statuses(home.gateway("run")))).toEqual(Array(4).fill("arriving"));
    expect(home.list("inbox")).toHaveLength(4);
    await sleep(2000);
    const codes = home.gateway("run").json.map(({ file, status, problems }) => [file, problems[0]?.code ?? status]);
    expect(Object.fromEntries(codes)).toEqual({
      "empty.txt": "manifest-missing",
      "few.txt": "count-mismatch",
      "hash.txt": "hash-mismatch",
      "unended.txt": "loaded",
    });
  });

  it("that was given its full size first waits until it is filled", () => {
    const home = homeWith("settle: 0s");
    const text = "CUSTOMER|20090701|2\nID|NAME\n1|Ada\n2|Ben\n";
    const path = home.write("inbox/a.txt", text.slice(0, -3));
    truncateSync(path, text.length);
    expect(statuses(home.gateway("run"))).toEqual({ "a.txt": "arriving" });
    writeFileSync(path, text, { flag: "r+" });
    expect(statuses(home.gateway("run"))).toEqual({ "a.txt": "loaded" });
  });

  it("is forgotten if its sender takes it back", () => {
    const home = homeWith("settle: 0s");
    const path = home.write("inbox/a.txt", "CUSTOMER|20090701|2\n");
    expect(home.gateway("run").json).toHaveLength(1);
    rmSync(path);
    expect(home.gateway("run").json).toEqual([]);
    expect(home.gateway("files").json).toEqual([]);
  });

  it("is left alone if it is a draft, a link or a folder", () => {
    const home = makeHome();
    for (const name of [".a", "~$a", "a.tmp", "a.PART", "a.filepart", "a.crdownload", "folder/a.txt"]) {
      home.drop(name, "CUSTOMER", "20090701", ROWS);
    }
    symlinkSync(home.path("inbox/a.tmp"), home.path("inbox/link.txt"));
    expect(home.gateway("run")).toMatchObject({ status: 0, json: [] });
    expect(home.list("inbox")).toHaveLength(7);
  });

  it("is cut off from a writer that still holds it, or another name of it", () => {
    const home = makeHome();
    const writer = openSync(home.drop("a.txt", "CUSTOMER", "20090701", ROWS), "a");
    const original = home.write("mine.txt", stamped("CUSTOMER", "20090702", ROWS));
    linkSync(original, home.path("inbox/b.txt"));
    home.gateway("run");
    writeSync(writer, "3|Late\n");
    closeSync(writer);
    writeFileSync(original, "tomorrow");
    expect(home.list("archive").map((path) => readFileSync(home.path(path), "utf8"))).toEqual(
      ["20090701", "20090702"].map((date) => stamped("CUSTOMER", date, ROWS)),
    );
  });

  it("keeps its bytes when its name is dropped again, and cannot steer a path", () => {
    const home = homeWith("settle: 0s");
    const name = `a..b \u001b[31m${"é".repeat(100)}.txt`;
    for (const feed of ["CUSTOMER", "CUSTOMER", "../../x", "CUSTOMER@../../y"]) {
      home.drop(name, feed, "20090701", ROWS);
      expect(home.exec(["run"]).stdout).not.toContain("\u001b");
    }
    expect(home.gateway("files").json.map(({ file, status }) => [file, status])).toEqual(
      ["loaded", "duplicate", "quarantined", "quarantined"].map((status) => [name, status]),
    );
    expect([home.list("archive").length, home.list("quarantine").length]).toEqual([2, 4]);
  });

  it.skipIf(process.platform !== "linux")("is taken even if its name is not UTF-8", () => {
    const home = makeHome();
    writeFileSync(Buffer.from(home.path("inbox/café.txt"), "latin1"), stamped("CUSTOMER", "20090701", ROWS));
    expect(statuses(home.gateway("run"))).toEqual({ "café.txt": "loaded" });
  });

  it("past the size limit is refused unread, dropped or named", () => {
    const home = homeWith("settle: 0s");
    for (const name of ["inbox/a.txt", "b.txt"])
      truncateSync(home.write(name, stamped("CUSTOMER", "20090701", ROWS)), 101 * 2 ** 30);
    for (const { json } of [home.gateway("run"), home.gateway("load", "b.txt")]) {
      expect(json).toMatchObject([{ status: "quarantined", problems: [{ code: "limit" }] }]);
    }
  });
});

describe("inboxes", () => {
  it("a missing one is a fault, is never made, and stops no other", () => {
    const home = homeWith("inboxes: [share, inbox]");
    home.drop("a.txt", "CUSTOMER", "20090701", ROWS);
    const result = home.gateway("run");
    expect(result).toMatchObject({ status: 3, json: [{ status: "loaded" }] });
    expect(result.stderr).toContain("share is missing");
    expect(home.gateway("status").status).toBe(3);
    mkdirSync(home.path("share"));
    expect(home.gateway("run").status).toBe(0);
  });

  it.skipIf(process.platform !== "linux")("a read-only one keeps its files, and each is taken once", () => {
    const home = homeWith("inboxes: [share]");
    const path = home.write("share/a.txt", stamped("CUSTOMER", "20090701", ROWS));
    chmodSync(home.path("share"), 0o555);
    // Permissions bind root only once it has given up the right to override them.
    const asUser = process.getuid!() === 0 ? ["setpriv", "--bounding-set=-dac_override"] : [];
    const [program, ...args] = [...asUser, process.execPath, GATEWAY, "run"];
    const run = () => execFileSync(program!, args, { env: home.env });
    try {
      run();
      run();
      writeFileSync(path, stamped("CUSTOMER", "20090702", ROWS));
      run();
    } finally {
      chmodSync(home.path("share"), 0o755);
    }
    expect(home.gateway("files").json.map(({ status }) => status)).toEqual(["loaded", "loaded"]);
    expect(home.list("share")).toHaveLength(1);
  });

  it("one that is limited to other entities quarantines a file, which then holds up nothing", () => {
    const home = homeWith("inboxes: [inbox, { path: share, entities: [SALES] }]");
    home.write("share/rogue.txt", stamped("CUSTOMER", "20090601", ROWS));
    home.drop("a.txt", "CUSTOMER", "20090701", ROWS);
    expect(home.gateway("run").json).toMatchObject([
      { file: "rogue.txt", status: "quarantined", problems: [{ code: "unknown-entity" }] },
      { file: "a.txt", status: "loaded" },
    ]);
  });
});

describe("a control file", () => {
  const spec = `${CUSTOMER_SPEC}manifest: { name: "cust*.dat", sidecar: "{name}.ctl" }\n`;
  const [control, ...body] = stamped("CUSTOMER", "20090701", ROWS).split(/(?<=\n)/);
  const files = { "inbox/cust1.dat": body.join(""), "inbox/cust1.dat.ctl": control! };

  it.each([0, 1])("may come before or after its data (%i)", (first) => {
    const home = homeWith("settle: 0s", spec);
    const entries = Object.entries(files);
    home.write(...entries[first]!);
    expect(home.gateway("run").json).toMatchObject([{ status: "arriving" }]);
    home.write(...entries[1 - first]!);
    expect(statuses(home.gateway("run"))).toEqual({ "cust1.dat": "loaded" });
    expect([home.list("inbox").length, home.list("archive").length, home.gateway("files").json.length]).toEqual([
      0, 2, 1,
    ]);
  });

  it("finds its data again after both were taken while their spec was broken", () => {
    const home = homeWith("settle: 0s\nstall: 0s", `${spec}nonsense: 1\n`);
    for (const [name, content] of Object.entries(files)) home.write(name, content);
    expect(Object.values(statuses(home.gateway("run")))).toEqual(["held", "held"]);
    home.write("spec/c.yaml", spec);
    expect(statuses(home.gateway("run"))).toEqual({ "cust1.dat": "loaded" });
    expect(home.list("data/held")).toEqual([]);
  });

  it("is found beside a file that is named to load", () => {
    const home = homeWith("", spec);
    const paths = Object.entries(files).map(([name, content]) => home.write(name.replace("inbox", "mine"), content));
    expect(statuses(home.gateway("load", ...paths))).toEqual({ "cust1.dat": "loaded" });
    expect(home.list("mine")).toHaveLength(2);
  });
});
