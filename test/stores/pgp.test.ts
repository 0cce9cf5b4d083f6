// From a sender's SFTP server to a receiver's bucket, under PGP all the way.
import { describe, expect, test } from "vitest";
import { hasGpg, makePgpParties } from "../support/gpg.js";
import { CUSTOMER_SPEC, stamped } from "../support/home.js";
import { hasSeaweed } from "../support/seaweedfs.js";
import { hasSshd } from "../support/sshd.js";
import { inBucket, onSftp, useServers } from "../support/stores.js";

const JOB = `job: onward
steps:
  - export: { entity: CUSTOMER, to: { connection: lake, path: c.txt.pgp }, encryptTo: vendor }
  - export: { entity: CUSTOMER, to: { connection: lake, path: c.jsonl.pgp }, encryptTo: vendor }
`;

describe.skipIf(!hasGpg || !hasSshd || !hasSeaweed)("a signed and encrypted file", () => {
  const servers = useServers();
  const { gpg, makePgpHome, sealed } = makePgpParties();

  test("that is put slowly loads once, gets its receipt, and goes on encrypted", async () => {
    const [far, lake] = [onSftp(servers.sshd), inBucket(servers.s3)];
    const home = makePgpHome({ "spec/customer.yaml": `${CUSTOMER_SPEC}signedBy: vendor\n` });
    const inboxes = [{ connection: "far", path: "out", settle: "0s", receipts: "receipts" }];
    const connections = { far: far.connection(), lake: lake.connection() };
    home.write("gateway.yaml", JSON.stringify({ connections, inboxes, pgp: { keys: ["us"] } }));
    home.write("spec/jobs/onward.yaml", JOB);
    for (const store of [far, lake]) store.giveLogin(home);

    const rows = Array.from({ length: 2000 }, (_, at) => `${at}|${Math.sin(at)}`);
    const file = sealed(stamped("CUSTOMER", "20261201", ["ID|NAME", ...rows]));
    const seen = [];
    for (const size of [3, 50, 9000, file.length - 1, file.length]) {
      await far.write("out/c.txt.pgp", file.subarray(0, size));
      home.gateway("run");
      seen.push(home.gateway("files").json.map(({ status }) => status));
    }
    home.gateway("run");
    expect(seen).toEqual([...Array(4).fill(["arriving"]), ["loaded"]]);
    expect(home.gateway("files").json).toHaveLength(1);
    const receipt = JSON.parse(String(await far.read("receipts/c.txt.pgp.receipt.json")));
    expect(receipt).toMatchObject({ status: "loaded", counts: { inserted: 2000 } });

    expect(home.gateway("jobs", "run", "onward", "--date", "2026-12-01").status).toBe(0);
    expect(await lake.paths()).toEqual(["c.jsonl.ctl.pgp", "c.jsonl.pgp", "c.txt.pgp"]);
    expect(String(gpg(["--decrypt"], await lake.read("c.txt.pgp")))).toBe(home.exec(["export", "CUSTOMER"]).stdout);
  });
});
