import { describe, expect, test } from "vitest";
import { hasGpg, makePgpParties } from "../support/gpg.js";
import { stamped } from "../support/home.js";
import { addUser, servePage, signedIn } from "./support.js";

describe.skipIf(!hasGpg)("the page", () => {
  const { makePgpHome, privateKey, sealed } = makePgpParties();

  test("takes a PGP file, says which key one lacks, and shows the lines of its content", async () => {
    const home = makePgpHome({ "gateway.yaml": "web: { port: 0 }\npgp: { keys: [us] }" });
    addUser(home, "ann", "--role", "admin");
    const admin = await signedIn((await servePage(home)).url, "ann");
    const upload = (day: number, row: string, to: string) => {
      const file = sealed(stamped("CUSTOMER", `2026120${day}`, ["ID|NAME", row]), { to, more: ["--armor"] });
      return admin.outcome(admin.upload({ [`${day}.asc`]: String(file) }));
    };
    await upload(1, "1|Ada", "us");
    await upload(2, "1|Ann", "stranger");
    await upload(3, "x|Augusta", "us");
    expect((await admin.get("/files/1/download?member=gateway-decrypted/1.asc")).text).toContain("1|Ada");
    expect((await admin.get("/files/2")).text).toContain("which is none of pgp.keys");

    home.store("us", privateKey("stranger"));
    await admin.outcome(admin.post("/files/2/retry", { reason: "the key is in" }));
    expect(home.gateway("files").json.map(({ status }) => status)).toEqual(["loaded", "loaded", "quarantined"]);
    expect((await admin.get("/files/3")).text).toContain("Augusta");
  });
});
