// An admin who has not read the docs takes each kind of trouble to its end. Each target gets both kinds of browser.
import { expect, it } from "vitest";
import { makeHome, stamped, until } from "../support/home.js";
import { describeTargets } from "../support/targets.js";
import { DESK, hasChromium, openPage, PHONE } from "./browser.js";
import { decisionsOf, SETTINGS } from "./support.js";

const SPEC =
  "entity: CUSTOMER\nmode: snapshot\nkey: [ID]\ndue: never\ncolumns: { ID: integer, NAME: text, DOB: date }\n";
const rows = (name: string, born = "1980-02-29") => ["ID|NAME|DOB", `1|${name}|${born}`];

const jobInto = (table: string) => `job: MARTS\nretries: 0\nsteps:
  - sql: { connection: target, sql: "create table if not exists runs (a text); insert into runs values ('x')" }
  - sql: { connection: target, sql: "insert into ${table} values ('y')" }\n`;

describeTargets(
  "in a browser",
  (target) => {
    const [first, second] = target.name === "sqlite" ? [DESK, PHONE] : [PHONE, DESK];
    const homeWith = async (files: Record<string, string>) =>
      makeHome({ "gateway.yaml": SETTINGS + (await target.fresh()).yaml, ...files });

    it.skipIf(!hasChromium)(`an admin mends a quarantined day and replaces a past one, ${first.how}`, async () => {
      const home = await homeWith({ "spec/c.yaml": SPEC });
      home.drop("first.txt", "CUSTOMER", "20090701", rows("Ada"));
      home.drop("bad.txt", "CUSTOMER", "20090702", rows("Ada", "PUBLIC"));
      home.drop("behind.txt", "CUSTOMER", "20090703", rows("Ada King"));
      home.gateway("run");
      const { page, url, child, complaints, press, pressTwice, follow, reaches, sees, text } = await openPage(
        home,
        first,
      );
      await reaches("1 thing needs attention");

      await follow("bad.txt");
      await reaches("bad.txt");
      expect(await page.locator(".lines thead th").allInnerTexts()).toEqual(["line", "ID", "NAME", "DOB"]);
      expect(await page.locator(".lines tbody tr > :nth-child(4) mark").innerText()).toBe("PUBLIC");
      expect(await text()).not.toContain("`");
      const badFile = page.url();

      await page
        .getByLabel("Upload a corrected file")
        .setInputFiles(home.write("mended.txt", stamped("CUSTOMER", "20090702", rows("Ada"))));
      await page.getByLabel("Reason for the copy").fill("The sender's mail");
      await pressTwice("Upload");
      await reaches(/Mend .* done/);
      await sees("behind.txt", "loaded");
      await page.goto(badFile);
      expect(await page.locator("main button:visible").allInnerTexts()).toEqual([]);
      await follow("Overview");
      await reaches("Nothing needs attention");

      // The overview comes to show this one by itself. Without scripts that takes long, so the test does it.
      home.drop("correction.txt", "CUSTOMER", "20090701", rows("Augusta"));
      await until(() => home.list("quarantine").length > 0);
      if (first.javaScriptEnabled) await page.clock.runFor(3000);
      else {
        expect(await page.locator("meta[http-equiv=refresh]").getAttribute("content")).toBe("15");
        await page.reload();
      }
      await follow("correction.txt");
      await press("Replace…");
      await reaches(/Replace with .* preview/);
      await sees("first.txt", "replaced");
      await sees("behind.txt", "loaded again");
      const names = () =>
        home.query("select name from ods.customer_history order by _valid_from").map(({ name }) => name);
      expect(names()).toEqual(["Ada", "Ada King"]);
      await page.getByLabel("Reason").fill("Wrong name");
      await pressTwice("Yes, replace");
      await reaches(/Replace with .* done/);
      expect(names()).toEqual(["Augusta", "Ada", "Ada King"]);

      await page.goBack();
      await page.getByText("This has been confirmed already").waitFor();
      expect(await page.locator("main button").count()).toBe(0);
      await follow("Decisions");
      await page.locator("tr", { hasText: /replace.*ops.*Wrong name/s }).waitFor();
      expect(decisionsOf(home)).toEqual(["mend", "replace"]);
      expect(complaints).toEqual([]);

      if (!first.javaScriptEnabled) return;
      await page.goto(url);
      child.kill();
      await page.getByText("The gateway is not answering").waitFor();
    });

    it.skipIf(!hasChromium)(
      `a missing day, a rewind, a changed type and a failed run, ${second.how}`,
      { timeout: 360_000 },
      async () => {
        const home = await homeWith({ "spec/c.yaml": SPEC, "spec/jobs/marts.yaml": jobInto("nowhere") });
        for (const day of [1, 3, 5]) home.drop(`day${day}.txt`, "CUSTOMER", `2009070${day}`, rows(`Ada ${day}`));
        home.gateway("run");
        for (const date of ["2009-07-01", "2009-07-02"]) home.gateway("jobs", "run", "MARTS", "--date", date);
        const { page, url, complaints, press, pressTwice, follow, reaches, sees, text } = await openPage(home, second);
        const name = () => home.query("select name from ods.customer")[0].name;

        // One of two missing days is skipped, and the other is uploaded.
        await reaches("3 things need attention");
        await follow("day3.txt");
        // A refresh would wipe what is typed.
        expect(await page.locator("meta[http-equiv=refresh]").count()).toBe(0);
        await page.getByLabel("Reason to skip").fill("Closed");
        await press("Skip…");
        await reaches("Skip 2009-07-02 for CUSTOMER preview");
        await pressTwice("Yes, skip");
        await reaches("Skip 2009-07-02 for CUSTOMER done");
        await follow("Back to the overview");
        await follow("day5.txt");
        expect(await page.getByLabel("Date to skip").inputValue()).toBe("2009-07-04");
        await page
          .getByLabel("Upload the missing file")
          .setInputFiles(home.write("day4.txt", stamped("CUSTOMER", "20090704", rows("Ada 4"))));
        await press("Upload");
        await reaches("Upload day4.txt done");
        expect(name()).toBe("Ada 5");

        // A skip with the wrong year is shown for what it is, and can be taken back.
        await page.goto(`${url}/feeds/CUSTOMER`);
        await page.getByLabel("Date to skip").fill("2009-07-06..2010-07-07");
        await page.getByLabel("Reason to skip").fill("Holiday");
        await press("Skip…");
        await reaches("preview");
        expect(await text()).toMatch(/This skips 367 dates.*then waits for 2010-07-08/s);
        await press("Yes, skip");
        await reaches("done");
        await follow("Open CUSTOMER");
        await page.getByLabel("Reason to unskip").fill("Wrong year");
        await pressTwice("Unskip");
        await reaches(/Unskip .* done/);
        await follow("Open CUSTOMER");
        expect(await page.getByLabel("Date to skip").inputValue()).toBe("2009-07-06");

        await page.getByLabel("Rewind to").fill("2009-07-03");
        await press("Rewind…");
        await reaches("preview");
        await pressTwice("Yes, rewind");
        await reaches(/Rewind .* done/);
        expect(name()).toBe("Ada 3");
        await follow("Back to the overview");
        await page.getByText("has 2 rewound files to load again").waitFor();
        expect(await page.getByTitle("2009-07-05: rewound").count()).toBe(1);
        await follow("CUSTOMER");
        await pressTwice("Load them again");
        await reaches("Load 2 files of CUSTOMER again done");
        expect(name()).toBe("Ada 5");

        // A changed type shows before the next file comes, and that file's page offers the remedy.
        home.write("spec/c.yaml", SPEC.replace("DOB: date", "DOB: text"));
        await page.goto(url);
        expect(await text()).toContain("The type of DOB changed from date to text");
        await follow("rebuild CUSTOMER");
        await page
          .getByLabel("Upload a missing")
          .setInputFiles(home.write("day6.txt", stamped("CUSTOMER", "20090706", rows("Ada 6", "unknown"))));
        await press("Upload");
        await reaches("Upload day6.txt held");
        expect(await text()).not.toContain("gateway rebuild");
        await follow("day6.txt");
        await press("Rebuild…");
        await reaches("preview");
        await pressTwice("Yes, rebuild");
        await reaches("Rebuild CUSTOMER done");
        await sees("day6.txt", "loaded");

        // One failed run is given up, and the other is resumed once its job is mended.
        await follow("Back to the overview");
        await reaches("2 things need attention");
        await follow("Job MARTS");
        await follow("Dismiss…");
        await page.getByLabel("Reason").fill("No data for that day");
        await press("Yes, dismiss");
        await reaches("Job MARTS for 2009-07-01 dismissed");
        home.write("spec/jobs/marts.yaml", jobInto("runs"));
        await follow("Overview");
        await follow("Job MARTS");
        await press("Resume");
        await page.getByText("The request was taken").waitFor();
        await reaches("Job MARTS for 2009-07-02 done");
        await follow("Run again from the start…");
        await page.getByText("adds them a second time").waitFor();
        await follow("Overview");
        await reaches("Nothing needs attention");
        await follow(/^Alerts$/);
        await page.getByText("No open alerts").waitFor();

        const once = "skip upload skip unskip rewind retry retry upload rebuild".split(" ");
        expect(decisionsOf(home)).toEqual(["jobs run", "jobs run", ...once, "jobs dismiss", "jobs run"]);
        expect(complaints).toEqual([]);
      },
    );
  },
  ["sqlite", "postgres"],
);
