import { expect, it } from "vitest";
import { CUSTOMER_SPEC, makeHome, statuses, until } from "../support/home.js";
import { DESK, hasChromium, openPage } from "./browser.js";
import { SETTINGS } from "./support.js";

it.skipIf(!hasChromium)("no key press does what the admin did not choose, whatever a refresh brings", async () => {
  const home = makeHome({
    "gateway.yaml": SETTINGS,
    "spec/c.yaml": CUSTOMER_SPEC,
    "spec/jobs/j.yaml": 'job: TIDY\nsteps:\n  - sql: { connection: target, sql: "select 1" }\n',
    "inbox/a.txt": "a\n",
    "inbox/b.txt": "b\n",
  });
  for (const day of [1, 3]) home.drop(`${day}.txt`, "CUSTOMER", `2009070${day}`, ["ID|NAME", "1|Ada"]);
  home.gateway("run");
  const { page, url, button, press, reaches, complaints } = await openPage(home, { ...DESK, width: 375 });
  const open = () => home.gateway("alerts", "list").json.map(({ text }) => text.split(" ")[0]);
  async function raise(name: string) {
    home.write(`inbox/${name}`, `${name}\n`);
    await until(() => open().includes(name));
  }

  // The new alert takes the place of the one that has the focus.
  await page.goto(`${url}/alerts`);
  await page.locator("li", { hasText: "b.txt" }).getByRole("button").focus();
  await raise("c.txt");
  await page.clock.runFor(5000);
  await page.getByText("c.txt").waitFor();
  await page.keyboard.press("Enter");
  await button("Acknowledge all 2").waitFor();
  expect(open()).toEqual(["a.txt", "c.txt"]);

  await page.locator("h1").selectText();
  await raise("d.txt");
  await page.clock.runFor(5000);
  await page.getByText("not being refreshed while you type or select").waitFor();
  await press("Acknowledge all 2");
  await button("Acknowledge all 1").waitFor();
  expect(open()).toEqual(["d.txt"]);

  await page.goto(`${url}/jobs`);
  await page.getByLabel("Business date").fill("2009-07");
  await page.clock.runFor(3000);
  await page.getByText("not being refreshed while you type or select").waitFor();
  expect(await page.getByLabel("Business date").inputValue()).toBe("2009-07");

  const posts: string[] = [];
  page.on("request", (request) => request.method() === "POST" && posts.push(request.postData()!));
  await page.goto(`${url}/quarantine`);
  await page.getByLabel("Tick all").check();
  await page.getByLabel("Reason", { exact: true }).fill("Junk");
  await page.keyboard.press("Enter");
  await press("Discard");
  await reaches("Discard held files?");
  expect(posts).toEqual([expect.stringContaining("verdict=discard")]);
  await press("Discard only the 4 quarantined");
  await reaches("Discard 4 files done");
  expect(statuses(home.gateway("files"))).toMatchObject({ "3.txt": "held", "a.txt": "discarded" });
  expect(complaints).toEqual([]);
});
