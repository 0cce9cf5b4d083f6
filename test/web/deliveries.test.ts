// Numbered files, parts and bundles on the page.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { zipOf } from "../conformance/deliveries.js";
import { BUNDLE, EVENTS, ev, FOLDERS, net, PARTS, part, rows, SUMMED } from "../support/delivery-specs.js";
import { makeHome } from "../support/home.js";
import { DESK, hasChromium, openPage, PHONE } from "./browser.js";
import { addUser, crawl, headingOf, servePage, SETTINGS, signedIn, wordsOf } from "./support.js";

function homeWith(specs: Record<string, string>, dropped: Record<string, string | Uint8Array> = {}) {
  const home = makeHome({ "gateway.yaml": SETTINGS });
  for (const [name, text] of Object.entries(specs)) home.write(`spec/${name}.yaml`, text);
  for (const [name, content] of Object.entries(dropped)) home.write(`inbox/${name}`, content);
  home.gateway("run");
  return home;
}

const upload = (files: Record<string, string>) =>
  Object.entries(files).map(([name, text]) => ({ name, mimeType: "text/plain", buffer: Buffer.from(text) }));

it.skipIf(!hasChromium).each([DESK, PHONE])("an admin skips a number and rewinds to one, $how", async (screen) => {
  const home = homeWith({ ev: EVENTS }, { ...ev(1), ...ev(3), ...ev(4) });
  const { page, complaints, press, follow, reaches, sees, text } = await openPage(home, screen);
  await reaches("1 thing needs attention");
  expect(await text()).toContain("Waits for number 2 of 2026-12-01");
  await page.goto(`${page.url()}?to=2026-12-02`);
  await page.getByTitle("2026-12-01: 2 held, 1 loaded").click();
  await reaches("EV");
  expect(await page.locator("#files tbody .badge").allInnerTexts()).toEqual(
    ["loaded", "awaited", "held", "held"].map((state) => expect.stringContaining(state)),
  );
  await follow("ev-20261201-3.csv");
  await reaches("ev-20261201-3.csv");
  expect(await page.getByLabel("Date to skip").inputValue()).toBe("2026-12-01#2");
  await page.getByLabel("Reason to skip").fill("lost");
  await press("Skip…");
  await press("Yes, skip");
  await sees("ev-20261201-4.csv", "loaded");

  await follow("Open EV");
  await page.getByLabel("Rewind to").fill("2026-12-01#3");
  await press("Rewind…");
  await sees("2026-12-01#4", "rewound");
  await press("Yes, rewind");
  await press("Load it again");
  await reaches("Load 1 file of EV again done");
  expect(home.gateway("status").json).toMatchObject([{ lastSequence: 4 }]);
  expect(complaints).toEqual([]);
});

it.skipIf(!hasChromium).each([DESK, PHONE])("an admin completes and mends a folder of parts, $how", async (screen) => {
  const parts = Array.from({ length: 30 }, (_, n) => [
    `dt=2026-12-01/part-${n}.csv`,
    rows(n === 17 ? "x,a" : `${n},a`),
  ]);
  const home = homeWith({ item: FOLDERS }, Object.fromEntries(parts));
  const { page, complaints, press, follow, reaches, text } = await openPage(home, screen);
  await reaches("1 thing needs attention");
  expect(await text()).toMatch(/1 arriving[^]*and 29 more files[^]*It waits for the marker/);
  await follow("part-0.csv");
  await page.getByLabel("Upload the marker").setInputFiles(upload({ _SUCCESS: "" }));
  await press("Upload");
  await reaches("Upload _SUCCESS ended in quarantine");

  await follow("part-0.csv");
  await reaches("part-0.csv");
  expect(await page.locator(".lines tbody th").allInnerTexts()).toEqual(["part-17.csv", "2"]);
  const [download] = await Promise.all([page.waitForEvent("download"), follow("part-17.csv")]);
  expect([download.suggestedFilename(), readFileSync(await download.path(), "utf8")]).toEqual([
    "part-17.csv",
    rows("x,a"),
  ]);
  await page.getByLabel("Upload each corrected part").setInputFiles(upload({ "part-17.csv": rows("17,a") }));
  await page.getByLabel("Reason for the copy").fill("The sender's mail");
  await press("Upload");
  await reaches(/Mend .* done/);
  expect(home.gateway("query", "select count(*) as n from ods.item").json).toEqual([{ n: 30 }]);
  expect(complaints).toEqual([]);
});

it.skipIf(!hasChromium)("an innocent share leads to the one at fault", async () => {
  const home = homeWith(BUNDLE, { "net-20261201.zip": zipOf(net("x,1")) });
  const { page, url, follow, reaches, text } = await openPage(home, DESK);
  await reaches("1 thing needs attention");
  await page.goto(`${url}/feeds/STOP`);
  await follow("net-20261201.zip");
  await follow("See the share for CALL");
  await page.locator(".lines mark").waitFor();
  expect(await text()).toMatch(/It also holds[^]*STOP other-share/);
});

async function served(...given: Parameters<typeof homeWith>) {
  const home = homeWith(...given);
  addUser(home, "ops");
  const { url } = await servePage(home);
  return { home, url, admin: await signedIn(url, "ops") };
}

it("takes parts in several uploads, a file with its checksum, and no part without its folder", async () => {
  const { admin } = await served({ item: PARTS, rate: SUMMED, spark: FOLDERS.replace("ITEM", "SPARK") });
  const sent = async (files: Record<string, string>) => (await admin.outcome(admin.upload(files))).text;
  expect(wordsOf(await sent({ ...part(2, 3), ...part(3, 3) }))).toMatch(
    /and 1 more file .* ITEM 2026-12-01 It waits for part 1 of 3/,
  );
  expect(wordsOf((await admin.get("/feeds/ITEM")).text)).toContain("Waiting File Status");
  expect(headingOf(await sent(part(1, 3)))).toContain("done");
  // The id that the first upload gave now leads to the whole delivery.
  expect(wordsOf((await admin.get("/files/1")).text)).toContain("3 files in this delivery");
  expect((await admin.get("/files/1/download")).headers.location).toBe("/files/3#files");
  expect((await admin.get("/files/3/download?member=item-20261201-2of3.csv")).text).toBe(rows("2,a"));
  expect((await admin.get("/files/3/download?member=other.csv")).status).toBe(404);

  const body = rows("1,a");
  const summed = { "rate-20261201.csv": body, "rate-20261201.csv.md5": createHash("md5").update(body).digest("hex") };
  expect(headingOf(await sent(summed))).toContain("done");
  expect(wordsOf(await sent({ "part-0.csv": body }))).toContain("give the folder on its feed&#39;s page");
});

it("discards every part that a row stands for", async () => {
  const { home, admin } = await served({ item: PARTS });
  await admin.outcome(admin.upload({ ...part(1, 3), ...part(2, 3) }));
  await admin.outcome(admin.post("/files/1/discard"));
  expect(home.gateway("files").json.map(({ status }) => status)).toEqual(["discarded", "discarded"]);
});

it("tells monitors and viewers what is awaited", async () => {
  const dropped = { ...ev(1), ...ev(3), ...part(1, 3), "net-20261201.zip": zipOf(net("SECRET,1")) };
  const { home, url, admin } = await served({ ev: EVENTS, item: PARTS, ...BUNDLE }, dropped);
  expect((await admin.get("/metrics")).text.match(/^gateway_feed_(awaited|last_sequence).*/gm)).toEqual([
    'gateway_feed_last_sequence{feed="EV"} 1',
    'gateway_feed_awaited{feed="EV",date="2026-12-01",sequence="2",kind="number"} 1',
    'gateway_feed_awaited{feed="ITEM",date="2026-12-01",kind="part",part="2"} 1',
    'gateway_feed_awaited{feed="ITEM",date="2026-12-01",kind="part",part="3"} 1',
  ]);
  addUser(home, "eye", "--role", "viewer");
  const pages = await crawl(await signedIn(url, "eye"), ["/"]);
  expect(wordsOf(pages.get("/")!.text)).toContain("Waits for parts 2, 3 of 3 for 2026-12-01");
  expect(
    [...pages].flatMap(([path, { status, text }]) => (status >= 400 || text.includes("SECRET") ? path : [])),
  ).toEqual([]);
});
