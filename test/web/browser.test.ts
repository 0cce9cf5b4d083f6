import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";
import { expect, it, onTestFinished } from "vitest";
import { makeHome, stamped, until } from "../support/home.js";
import { addUser, PASSWORD, servePage, SETTINGS } from "./support.js";

const executablePath = (process.env.PATH ?? "")
  .split(delimiter)
  .flatMap((folder) => ["chromium", "chromium-browser", "google-chrome"].map((name) => join(folder, name)))
  .find(existsSync);
if (!executablePath && process.env.CI === "true") throw new Error("Chromium is not installed. See .ci/run.");
if (!executablePath) console.warn("Chromium is not installed, so the page's browser tests are skipped.");

const SPEC =
  "entity: CUSTOMER\nmode: snapshot\nkey: [ID]\ndue: never\ncolumns: { ID: integer, NAME: text, DOB: date }\n";
const rows = (name: string, born = "1980-02-29") => ["ID|NAME|DOB", `1|${name}|${born}`];
const QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"];

it.skipIf(!executablePath).each([
  { how: "at a desk", javaScriptEnabled: true, width: 1280 },
  { how: "on a phone, without scripts", javaScriptEnabled: false, width: 375 },
])("an admin mends a quarantined day and replaces a past one, $how", async ({ javaScriptEnabled, width }) => {
  const home = makeHome({ "spec/c.yaml": SPEC, "gateway.yaml": SETTINGS });
  home.drop("first.txt", "CUSTOMER", "20090701", rows("Ada"));
  home.drop("bad.txt", "CUSTOMER", "20090702", rows("Ada", "PUBLIC"));
  home.drop("behind.txt", "CUSTOMER", "20090703", rows("Ada King"));
  home.gateway("run");
  addUser(home, "ops");
  const { url, child } = await servePage(home);

  const browser = await chromium.launch({ executablePath, args: QUIET });
  onTestFinished(() => browser.close());
  const page = await browser.newPage({ javaScriptEnabled, viewport: { width, height: 800 } });
  const complaints: string[] = [];
  page
    .on("console", (message) => complaints.push(message.text()))
    .on("pageerror", (error) => complaints.push(`${error}`));
  page.on("request", (request) => request.url().startsWith(url) || complaints.push(request.url()));
  const press = (name: string) => page.getByRole("button", { name, exact: true }).click();
  const sees = (file: string, state: string) =>
    page.locator("tr", { hasText: file }).locator(".badge", { hasText: state }).waitFor();
  const fitsTheScreen = async () => expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(width);

  await page.goto(url);
  await page.getByLabel("User name").fill("ops");
  await page.getByLabel("Password").fill(PASSWORD);
  await page.keyboard.press("Enter");
  await page.getByRole("heading", { name: "1 thing needs attention" }).waitFor();
  await fitsTheScreen();

  await page.getByRole("link", { name: "bad.txt" }).click();
  await page.locator("mark").waitFor();
  expect(await page.locator(".lines thead th").allInnerTexts()).toEqual(["line", "ID", "NAME", "DOB"]);
  expect(await page.locator(".lines tbody tr > :nth-child(4) mark").innerText()).toBe("PUBLIC");
  await fitsTheScreen();

  await page
    .getByLabel("Upload a corrected file")
    .setInputFiles(home.write("mended.txt", stamped("CUSTOMER", "20090702", rows("Ada"))));
  await press("Upload");
  await sees("mended.txt", "loaded");
  await sees("behind.txt", "loaded");
  await page.getByRole("link", { name: "Back to the overview" }).click();
  await page.getByRole("heading", { name: "Nothing needs attention" }).waitFor();

  // The overview comes to show this one by itself. Without scripts that takes long, so the test does it.
  home.drop("correction.txt", "CUSTOMER", "20090701", rows("Augusta"));
  if (!javaScriptEnabled) {
    expect(await page.locator("meta[http-equiv=refresh]").getAttribute("content")).toBe("15");
    await until(() => home.list("quarantine").length > 0);
    await page.reload();
  }
  await page.getByRole("link", { name: "correction.txt" }).click();
  await press("Replace…");
  await sees("first.txt", "replaced");
  await sees("behind.txt", "loaded again");
  const names = () => home.query("select name from ods.customer_history order by _valid_from").map(({ name }) => name);
  expect(names()).toEqual(["Ada", "Ada King"]);
  await page.getByLabel("Reason").fill("Wrong name");
  await press("Yes, replace");
  await page.getByRole("heading", { name: "finished" }).waitFor();
  expect(names()).toEqual(["Augusta", "Ada", "Ada King"]);

  await page.getByRole("link", { name: "Decisions" }).click();
  await page.locator("tr", { hasText: /replace.*ops.*Wrong name/s }).waitFor();
  expect(complaints).toEqual([]);

  if (!javaScriptEnabled) return;
  await page.goto(url);
  child.kill();
  await page.getByText("The gateway is not answering").waitFor();
});
