// An admin with no shell takes a bad cell, rejected rows, a mass deletion and a swapped column each to its end.
import { readFileSync } from "node:fs";
import { describe, expect, it, vi } from "vitest";
import { makeHome, stamped, type TestHome } from "../support/home.js";
import { DESK, hasChromium, openPage, PHONE } from "./browser.js";
import { addUser, crawl, SETTINGS, signedIn } from "./support.js";

vi.setConfig({ testTimeout: 300_000 });

const specOf = (entity: string, more: string) => `entity: ${entity}\nkey: [ID]\ndue: never\n${more}\n`;
const PEOPLE = "columns: { ID: integer, NAME: text, DOB: date }";
const NAMES = "ID|NAME|DOB";
const upload = (name: string, text: string) => ({ name, mimeType: "text/csv", buffer: Buffer.from(text) });
const dayOf = (number: number) => `2026-03-${String(number).padStart(2, "0")}`;
const load = (home: TestHome, ...files: [name: string, feed: string, day: number, lines: string[]][]) =>
  home.gateway(
    "load",
    ...files.map(([name, feed, day, lines]) => home.write(`sent/${name}`, stamped(feed, dayOf(day), lines))),
  );
const values = (home: TestHome, sql: string) => home.query(sql).map((row) => Object.values(row).join("|"));

describe.skipIf(!hasChromium).each([DESK, PHONE])("$how", (device) => {
  it("types over bad cells, and uploads a corrected copy", async () => {
    const checks = "checks: { named: { assert: NAME <> 'nobody' } }";
    const home = makeHome({
      "gateway.yaml": SETTINGS,
      "spec/p.yaml": specOf("PERSON", `mode: snapshot\n${PEOPLE}\n${checks}`),
    });
    const rows = ["1|Ann|SECRET", "2|Bo|SECRET\u200b", "3|nobody|1982-03-03"];
    load(
      home,
      ["a.txt", "PERSON", 1, [NAMES, ...rows]],
      ["b.txt", "PERSON", 2, [NAMES, "1|Ann|PUBLIC", "2|Bo|", "3|Cy|"]],
    );
    const { page, url, press, pressTwice, follow, reaches, complaints } = await openPage(home, device);

    await follow("a.txt");
    await page.getByLabel("DOB on line 3").fill("1980-01-01");
    await page.getByLabel("NAME on line 5").fill('<b>"Cy"</b>');
    await page.getByLabel("Reason for the typed values").fill("SECRET phone call");
    await pressTwice("Load with these values");
    await reaches(/ended in quarantine/);
    await follow("a.txt");
    await page.getByLabel("DOB on line 4").fill("1981-02-02");
    await page.getByLabel("Reason for the typed values").fill("a second call");
    await Promise.all([page.waitForURL(/tasks/), page.keyboard.press("Enter")]);
    await reaches(/Mend file 1 .*ended in quarantine/);
    expect(values(home, "select name, dob from ods.person order by id")).toEqual([
      "Ann|1980-01-01",
      "Bo|1981-02-02",
      '<b>"Cy"</b>|1982-03-03',
    ]);

    await follow("b.txt");
    const [download] = await Promise.all([page.waitForEvent("download"), follow("Download file")]);
    const copy = readFileSync(await download.path(), "utf8").replace("PUBLIC", "1980-01-01");
    await page.getByLabel("Upload a corrected file").setInputFiles(upload("b (1).txt", copy));
    await page.getByLabel("Reason for the copy").fill("the sender's mail");
    await press("Upload");
    await reaches(/Mend file 2 .*done/);
    expect(home.gateway("files").json.map(({ status }) => status)).toEqual(["loaded", "loaded"]);

    await page.goto(`${url}/files/1`);
    await reaches(/a.txt .*loaded/);
    await page.getByText('line 3, DOB: "SECRET" became "1980-01-01"').waitFor();
    expect(complaints).toEqual([]);
    addUser(home, "guest");
    for (const [path, { text }] of await crawl(await signedIn(url, "guest"), [
      "/",
      "/files/1",
      "/files/1/changes",
      "/decisions",
    ]))
      expect(text, path).not.toMatch(/SECRET|198\d-0\d-0\d/);
  });

  it("joins mended rejected rows, whether they are uploaded or sent again", async () => {
    const home = makeHome({
      "gateway.yaml": SETTINGS,
      "spec/p.yaml": specOf("PERSON", `mode: delta\nmaxRejects: 1\n${PEOPLE}`),
    });
    load(home, ["a.txt", "PERSON", 1, [NAMES, "1|Ann|", "2|Bo|x"]], ["b.txt", "PERSON", 2, [NAMES, "3|Cy|", "4|Di|x"]]);
    load(home, ["again.txt", "PERSON", 2, [NAMES, "4|Di|1983-04-04"]]);
    const { page, url, press, follow, reaches, text } = await openPage(home, device);

    await follow("again.txt");
    await page.getByLabel("Reason to join").fill("the sender's correction");
    await press("Join…");
    await reaches(/preview/);
    await press("Yes, mend");
    await reaches(/done/);

    await page.goto(`${url}/files/1`);
    await page.getByLabel("upload them here").setInputFiles(upload("rows.csv", "ID,NAME,DOB\r\n2,Bo,1981-02-02\r\n"));
    await page.getByLabel("Reason for the mended rows").fill("checked");
    await press("Join…");
    await reaches(/preview/);
    expect(await text()).toContain("a.txt would insert 1 row of PERSON");
    await press("Yes, mend");
    await reaches(/done/);
    expect(values(home, "select id, dob from ods.person order by id")).toEqual([
      "1|",
      "2|1981-02-02",
      "3|",
      "4|1983-04-04",
    ]);
    expect([home.list("quarantine"), home.list("data/work")]).toEqual([[], []]);
  });

  it("sees the keys of a mass deletion before approving it, and mends a swapped column", async () => {
    const columns = "mode: snapshot\ncolumns: { ID: integer, WIDTH: integer, LENGTH: integer }";
    const home = makeHome({
      "gateway.yaml": SETTINGS,
      "spec/b.yaml": specOf("BOX", columns),
      "spec/c.yaml": specOf("CRATE", columns),
    });
    const boxes = (count: number, day: number) =>
      Array.from({ length: count }, (_, at) => `${at + 1}|${at + (at === 0 ? day : 0)}|${1000 + at}`);
    const swapped = boxes(150, 23).map((row) => row.replace(/\|(.*)\|(.*)/, "|$2|$1"));
    const file = (feed: string, day: number, rows: string[]): Parameters<typeof load>[1] => [
      `${feed}${day}.txt`,
      feed,
      day,
      ["ID|WIDTH|LENGTH", ...rows],
    ];
    load(home, ...Array.from({ length: 22 }, (_, at) => file("BOX", at + 1, boxes(150, at))), file("BOX", 23, swapped));
    load(home, file("CRATE", 1, boxes(50, 1)), file("CRATE", 2, boxes(20, 1)));
    const { page, url, press, follow, reaches, text } = await openPage(home, device);

    await follow("CRATE2.txt");
    await expect
      .poll(async () => (await page.reload(), text()), { timeout: 60_000 })
      .toContain("would delete 30 rows of CRATE");
    expect(await page.getByRole("list", { name: "Would go" }).innerText()).toMatch(/^ID 21\s+ID 22.*and 10 more$/s);
    await reaches(/CRATE2.txt/);
    await page.goto(`${url}/quarantine?feed=CRATE`);
    await page.locator("[name=id]").check();
    await press("Approve…");
    await reaches(/preview/);
    expect(await text()).toContain("ID 21");
    await press("Yes, approve");
    await reaches(/done/);
    expect(values(home, "select count(*) from ods.crate")).toEqual(["20"]);

    await page.goto(url);
    await follow("BOX23.txt");
    await expect
      .poll(async () => (await page.reload(), text()), { timeout: 60_000 })
      .toContain("would update 150 rows of BOX");
    expect(await text()).toContain("swapped");
    await reaches(/BOX23.txt/);
    await page
      .getByLabel("Upload a corrected file")
      .setInputFiles(upload("box.csv", ["ID|LENGTH|WIDTH", ...swapped].join("\n")));
    await page.getByLabel("Reason for the copy").fill("the columns were swapped");
    await press("Upload");
    await reaches(/done/);
    await follow("BOX23.txt");
    await expect.poll(async () => (await page.reload(), text()), { timeout: 60_000 }).toContain("updated 1 row of BOX");
  });
});
