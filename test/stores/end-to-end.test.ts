// From a sender's SFTP server to a receiver's bucket, under PGP both ways, with only real parts.
import { appendFileSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { hasGpg, makePgpParties } from "../support/gpg.js";
import { CUSTOMER_SPEC, stamped, until } from "../support/home.js";
import { hasSeaweed } from "../support/seaweedfs.js";
import { hasSshd } from "../support/sshd.js";
import { inBucket, onSftp, useServers } from "../support/stores.js";

const ROWS = Array.from({ length: 5000 }, (_, at) => `${at}|Name ${(at * 7919) % 10_007}`);
const JOB = `job: ONWARD
steps:
  - export: { entity: CUSTOMER, encryptTo: receiver, to: { connection: lake, path: exports/ } }`;

describe.skipIf(!hasGpg || !hasSshd || !hasSeaweed)("under serve", () => {
  const servers = useServers();
  const { sealed, gpg, publicKey, makePgpHome } = makePgpParties();

  test("a signed and encrypted file that comes slowly loads once, gets its receipt, and goes on encrypted", async () => {
    const [vendor, lake] = [onSftp(servers.sshd), inBucket(servers.s3)];
    const settings = `pgp: { keys: [us] }
web: { port: 0 }
connections: ${JSON.stringify({ vendor: vendor.connection(), lake: lake.connection() })}
inboxes: [{ connection: vendor, path: out, every: 200ms, receipts: receipts }]`;
    const spec = `${CUSTOMER_SPEC}signedBy: vendor\n`;
    const home = makePgpHome({ "gateway.yaml": settings, "spec/customer.yaml": spec, "spec/jobs/onward.yaml": JOB });
    home.store("receiver", publicKey("stranger"));
    for (const far of [vendor, lake]) far.giveLogin(home);
    const serving = home.start(["serve"]);
    const files = async () => (await home.call("files")).json.map(({ file, status }) => `${file} ${status}`);

    const message = sealed(stamped("CUSTOMER", "20090701", ["ID|NAME", ...ROWS]));
    const third = Math.ceil(message.length / 3);
    for (const start of [0, third]) {
      appendFileSync(`${vendor.root}/out/cust.txt.pgp`, message.subarray(start, start + third));
      await until(() => home.list("data").some((path) => isCopyOf(home.path(path), start + third)));
      // Several more listings find it unchanged.
      await sleep(1000);
      expect(await files()).toEqual(["cust.txt.pgp arriving"]);
    }
    appendFileSync(`${vendor.root}/out/cust.txt.pgp`, message.subarray(2 * third));

    const receipt = await until(() => vendor.read("receipts/cust.txt.pgp.receipt.json").catch(() => null));
    expect(JSON.parse(String(receipt))).toMatchObject({ status: "loaded", counts: { received: ROWS.length } });
    serving.child.kill("SIGTERM");
    expect((await serving.done).status).toBe(0);
    expect([(await home.call("run")).json, await files()]).toEqual([[], ["cust.txt.pgp loaded"]]);

    expect((await home.call("jobs", "run", "ONWARD", "--date", "2009-07-01")).json).toMatchObject([{ status: "done" }]);
    expect(await lake.paths()).toEqual(["exports/CUSTOMER-20090701.txt.pgp"]);
    const opened = String(gpg(["--decrypt"], await lake.read("exports/CUSTOMER-20090701.txt.pgp")));
    expect(opened.trimEnd().split("\n").slice(2).sort()).toEqual(ROWS.toSorted());
  });
});

const isCopyOf = (path: string, size: number) => path.endsWith("/cust.txt.pgp") && readFileSync(path).length === size;
