import { expect, it } from "vitest";
import { CUSTOMER, holding, NAMES, OTHERS } from "../erase/support.js";
import { makeHome } from "../support/home.js";
import { addUser, servePage, SETTINGS, signedIn } from "./support.js";

it("erases from the feed's page, once that is confirmed, while the gateway serves", async () => {
  const home = makeHome({ "spec/c.yaml": CUSTOMER, "gateway.yaml": SETTINGS });
  home.drop("1.txt", "CUSTOMER", "20090701", [NAMES, ...OTHERS, "7|SECRET|SECRET@one|1|7", "8|SECRET|SECRET bad|1|8"]);
  home.gateway("run");
  addUser(home, "ops");
  const admin = await signedIn((await servePage(home)).url, "ops");
  expect((await admin.get("/feeds/CUSTOMER")).text).toContain('action="/erase"');
  expect((await admin.post("/erase", { feed: "CUSTOMER", keys: "7" })).status).toBe(400);

  const shown = await admin.outcome(admin.post("/erase", { feed: "CUSTOMER", keys: "7\r\n8\r\n", reason: "Asked" }));
  expect(shown.text).toContain("for 2 keys of CUSTOMER");
  expect(holding(home)).not.toEqual([]);
  expect((await admin.outcome(admin.post(`${shown.path}/confirm`))).text).toContain("rewrote 1 file");
  expect(holding(home)).toEqual([]);
  expect(home.query("select who, reason from ods.gateway_erasures")).toEqual([{ who: "ops", reason: "Asked" }]);
});
