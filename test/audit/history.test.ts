import { expect, test } from "vitest";
import { describeTargets } from "../support/targets.js";
import { homeOn } from "./support.js";

const PRICE = `entity: PRICE
mode: snapshot
key: [CODE, DAY]
sources: [A, B]
due: never
columns:
  CODE: { type: text, strip: "-" }
  DAY: { type: date, format: dd/MM/yyyy }
  PRICE: { type: decimal, scale: 2 }
`;
const NAMES = "CODE|DAY|PRICE";
const OTHER = "z|01/01/2026|1";

describeTargets("history", (target) => {
  test("lists a key's versions, with what changed and where each came from, however the key is typed", async () => {
    const home = await homeOn(target, { PRICE });
    home.load(
      ["PRICE@A", "2026-01-01", NAMES, "x-1|03/04/2009|1.5", OTHER],
      ["PRICE@A", "2026-01-02", NAMES, OTHER, "x1|03/04/2009|"],
      ["PRICE@A", "2026-01-03", NAMES, OTHER],
      ["PRICE@A", "2026-01-04", NAMES, "x1|03/04/2009|2", OTHER],
      ["PRICE@B", "2026-01-01", NAMES, "x1|03/04/2009|9", "X1|03/04/2009|8"],
    );
    const events = home.gateway("history", "price", "x1", "2009-04-03").json;
    expect(events.map((e) => [e.source, e.validFrom, e.change, e.file, e.line, e.values?.PRICE])).toEqual([
      ["A", "2026-01-01", "inserted", "PRICE@A-2026-01-01.txt", 3, "1.50"],
      ["A", "2026-01-02", "updated", "PRICE@A-2026-01-02.txt", 4, null],
      ["A", "2026-01-03", "deleted", "PRICE@A-2026-01-03.txt", null, undefined],
      ["A", "2026-01-04", "inserted", "PRICE@A-2026-01-04.txt", 3, "2.00"],
      ["B", "2026-01-01", "inserted", "PRICE@B-2026-01-01.txt", 3, "9.00"],
    ]);
    expect(events[1].changed).toEqual([{ column: "PRICE", from: "1.50", to: null }]);
    for (const key of [["x-1", "03/04/2009"], ["day=3 April 2009", "code= x1"], ["x1|20090403"]])
      expect(home.gateway("history", "price", ...key).json).toEqual(events);
    expect(home.exec(["history", "price@a", "x1", "20090403"]).stdout).toMatch(
      /updated .* line 4\n +PRICE: "1.50" -> NULL\n/,
    );
  });
});

test("history explains a key that it cannot use or find", async () => {
  const home = await homeOn(null, { PRICE });
  home.load(["PRICE@A", "2026-01-01", NAMES, OTHER]);
  const said = (...key: string[]) => {
    const { status, stderr } = home.exec(["history", "price", ...key]);
    return `${status} ${stderr}`;
  };
  expect(said("z")).toMatch(/^2 .*The key of PRICE is CODE, DAY/);
  expect(said("z", "soon")).toMatch(/^2 .*DAY: "soon"/);
  expect(said("' or 1=1 --", "2026-01-01")).toMatch(/^0 .*has never had the key/);
});
