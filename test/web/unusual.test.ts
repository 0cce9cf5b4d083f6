import { expect, test } from "vitest";
import { until } from "../support/home.js";
import { homeWithPast, parcels, send, swapSides } from "../unusual/support.js";
import { addUser, crawl, servePage, SETTINGS, signedIn, wordsOf } from "./support.js";

test("the page and the daily summary tell what is unusual, and only an admin sees the examples", async () => {
  const home = await homeWithPast(null, { days: 29 });
  const renamed = (day: number) => parcels(day).map((row) => ({ ...row, OWNER: `Confidential ${row.ID}` }));
  const warned = send(home, 29, renamed(29));
  const stopped = send(
    home,
    30,
    renamed(30).map((row) => ({ ...swapSides(row), OWNER: "" })),
  );
  home.write("gateway.yaml", `${SETTINGS}alerts: { summary: "00:00" }\n`);
  addUser(home, "ada");
  addUser(home, "vic");
  const { url } = await servePage(home);

  const admin = await signedIn(url, "ada");
  expect(wordsOf((await admin.get("/")).text)).toMatch(
    /Loaded, but unusual.*day29.txt.*OWNER changed in 300 of 300 rows/,
  );
  for (const { id } of [warned, stopped]) expect((await admin.get(`/files/${id}`)).text).toContain("Confidential");
  const chart = (await admin.get("/feeds/PARCEL")).text;
  expect(chart.match(/300 received, usually 214 to 420/g)).toHaveLength(2);

  const pages = await crawl(await signedIn(url, "vic"), ["/", "/alerts"]);
  expect(wordsOf(pages.get(`/files/${stopped.id}`)!.text)).toContain("WIDTH: swapped with another column");
  expect([...pages].filter(([, { text }]) => /Confidential|Smith/.test(text)).map(([path]) => path)).toEqual([]);

  const alerts = await until(() => {
    const { stdout } = home.gateway("alerts", "--all");
    return stdout.includes("In the last 24 hours") && stdout;
  });
  expect(alerts).toContain(`PARCEL, 2024-02-06 (OWNER: mass change). See: gateway show ${warned.id}`);
  expect(alerts).not.toMatch(/Confidential|Smith/);
});
