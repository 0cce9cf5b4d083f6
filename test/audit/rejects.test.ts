import { readFileSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { describeTargets } from "../support/targets.js";
import { homeOn } from "./support.js";

const ITEM = `entity: ITEM
mode: delta
key: [ID]
due: never
maxRejects: 9
columns: { ID: integer, NOTE: text, QTY: integer }
checks:
  small: { assert: QTY < 100, level: warn }
`;

describeTargets("rejects", (target) => {
  test("gives whole records under the file's column names, which load once mended", async () => {
    const home = await homeOn(target, { ITEM });
    const bad = ['junk,"a,\n""b""",junk', `4,${"long".repeat(1000)},5,junk`];
    const [{ id }] = home.load(["ITEM", "2026-01-01", "Qty,Note,Id", "1,fine,1", bad[0]!, "500,warned,3", bad[1]!]);
    expect(home.gateway("rejects", String(id), "-o", "mend.txt").json).toMatchObject([{ count: 2 }]);
    const text = readFileSync(home.path("mend.txt"), "utf8");
    expect(text).toBe(`Qty,Note,Id\n${bad.join("\n")}\n`);

    home.write("mend.txt", text.replace(",5,junk", ",5").replaceAll("junk", "2"));
    home.gateway("stamp", "mend.txt", "--entity", "item", "--date", "2026-01-02", "-o", "again.txt");
    expect(home.gateway("load", "again.txt").json).toMatchObject([
      { status: "loaded", counts: { inserted: 2, rejected: 0 } },
    ]);

    rmSync(home.path(home.list("archive")[0]!));
    expect(home.exec(["rejects", String(id)]).stdout).toContain(`Qty,Note,Id\n${bad[0]}\n4,longlong`);
  });
});

test("a file that did not load has no rejected rows", async () => {
  const home = await homeOn(null, { ITEM });
  home.offer(["ITEM", "2026-01-01", "ID|WRONG", "1|x"]);
  expect(home.exec(["rejects", "1"])).toMatchObject({ status: 2, stderr: expect.stringContaining("gateway show 1") });
});
