// Chromium, signed in to a served home as an admin.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";
import { expect, onTestFinished } from "vitest";
import type { TestHome } from "../support/home.js";
import { addUser, PASSWORD, servePage } from "./support.js";

const executablePath = (process.env.PATH ?? "")
  .split(delimiter)
  .flatMap((folder) => ["chromium", "chromium-browser", "google-chrome"].map((name) => join(folder, name)))
  .find(existsSync);
if (!executablePath && process.env.CI === "true") throw new Error("Chromium is not installed. See .ci/run.");
if (!executablePath) console.warn("Chromium is not installed, so the page's browser tests are skipped.");

export const hasChromium = executablePath !== undefined;

const QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"];

export const DESK = { how: "at a desk", javaScriptEnabled: true, width: 1280 };
export const PHONE = { how: "on a phone, without scripts", javaScriptEnabled: false, width: 375 };

/** Call it inside a test. */
export async function launchBrowser() {
  const browser = await chromium.launch({ executablePath, args: QUIET });
  onTestFinished(() => browser.close());
  return browser;
}

export async function openPage(home: TestHome, { javaScriptEnabled, width }: typeof DESK) {
  addUser(home, "ops");
  const [{ url, child }, browser] = await Promise.all([servePage(home), launchBrowser()]);
  const page = await browser.newPage({ javaScriptEnabled, viewport: { width, height: 800 } });
  // Sooner than the test gives up, so that a failure names its step.
  page.setDefaultTimeout(60_000);
  const complaints: string[] = [];
  page
    .on("console", (message) => complaints.push(message.text()))
    .on("pageerror", (error) => complaints.push(`${error}`));
  page.on("request", (request) => request.url().startsWith(url) || complaints.push(request.url()));
  if (javaScriptEnabled) await page.clock.install();

  await page.goto(url);
  await page.getByLabel("User name").fill("ops");
  await page.getByLabel("Password").fill(PASSWORD);
  await page.keyboard.press("Enter");
  await page.waitForURL(`${url}/`);

  const button = (name: string) => page.getByRole("button", { name, exact: true });
  const heading = (name: string | RegExp) => page.getByRole("heading", { level: 1, name });
  return {
    ...{ page, url, child, complaints, button },
    press: (name: string) => button(name).click(),
    /** The second click comes while the first is on its way, as a hasty hand's does. */
    async pressTwice(name: string) {
      await button(name).scrollIntoViewIfNeeded();
      const { x, y, width, height } = (await button(name).boundingBox())!;
      const loaded = page.waitForEvent("load");
      await page.mouse.dblclick(x + width / 2, y + height / 2, { delay: 15 });
      await loaded;
    },
    follow: (name: string | RegExp) => page.getByRole("link", { name }).first().click(),
    /** Waits for a heading, and reloads so as not to wait for a live page's next refresh. The page must fit the screen. */
    async reaches(name: string | RegExp) {
      await expect
        .poll(
          async () => {
            await page.waitForLoadState();
            if (
              await heading(name)
                .waitFor({ timeout: 400 })
                .then(
                  () => true,
                  () => false,
                )
            )
              return "reached";
            await page.reload();
            return page.innerText("main");
          },
          { timeout: 60_000, interval: 0 },
        )
        .toBe("reached");
      expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(width);
    },
    sees: (file: string, state: string) =>
      page.locator("tr", { hasText: file }).locator(".badge", { hasText: state }).waitFor(),
    text: () => page.innerText("main"),
  };
}
