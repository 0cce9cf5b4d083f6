// A job's download from a server on this machine, beside fetching the same file by hand.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { writeSnapshots } from "./extracts.mjs";
import { inMegabytes, inScratch, inSeconds, makeHome, median, table, timed } from "./measure.mjs";
import { PLAIN, specOf } from "./shapes.mjs";

// In a process of its own, since this one stands still while it times another.
const SERVER = `
  import { createReadStream, statSync } from "node:fs";
  import { createServer } from "node:http";
  import { basename } from "node:path";
  const server = createServer(({ url }, response) => {
    response.setHeader("content-length", statSync(basename(url)).size);
    createReadStream(basename(url), { highWaterMark: 2 ** 20 }).pipe(response);
  });
  server.listen(0, "127.0.0.1", () => console.log(server.address().port));`;

const curl = (url, out) => timed("curl", ["--silent", "--show-error", "--fail", "--noproxy", "*", "-o", out, url]);

function job(home, date, download) {
  mkdirSync(join(home.dir, "spec/jobs"));
  writeFileSync(join(home.dir, "spec/jobs/fetch.yaml"), JSON.stringify({ job: "FETCH", steps: [{ download }] }));
  return home.call(["jobs", "run", "FETCH", "--date", date], { env: { ...process.env, NO_PROXY: "127.0.0.1" } });
}

export function downloads({ rows, runs }) {
  return inScratch(async (folder) => {
    const [{ path, date }] = await writeSnapshots(folder, { shape: PLAIN, rows });
    timed("sh", ["-c", 'tail -n +2 "$0" > "$1"', path, join(folder, "plain.txt")]);
    const stdio = ["ignore", "pipe", "inherit"];
    const server = spawn(process.execPath, ["--input-type=module", "-e", SERVER], { cwd: folder, stdio });
    try {
      const origin = `http://127.0.0.1:${Number(await once(server.stdout, "data"))}`;
      const url = `${origin}/day0.txt`;
      const loading = {
        "curl into the inbox, then `gateway run`"(home) {
          const { seconds } = curl(url, join(home.dir, "inbox/extract.txt"));
          const run = home.call(["run"]);
          return { ...run, seconds: seconds + run.seconds };
        },
        "a `download` step": (home) => job(home, date, { url }),
        "a `download` step that adds the manifest": (home) =>
          job(home, date, { url: `${origin}/plain.txt`, entity: "CUSTOMER" }),
      };

      const row = table(`Downloading ${inMegabytes(statSync(path).size / 1e6)}, and a first load of it`, [
        "work",
        "time",
        "memory",
      ]);
      const fetches = Array.from({ length: runs }, () => curl(url, join(folder, "fetched.txt")).seconds);
      row("curl alone", inSeconds(median(fetches)), "");
      for (const [name, work] of Object.entries(loading)) {
        const taken = [];
        for (let run = 0; run < runs; run++) {
          await inScratch((dir) => {
            const home = makeHome(dir, [specOf(PLAIN)]);
            taken.push(work(home));
            assert.equal(home.count("ods.customer"), rows);
          });
        }
        const middle = (figure) => median(taken.map((run) => run[figure]));
        row(name, inSeconds(middle("seconds")), inMegabytes(middle("megabytes")));
      }
    } finally {
      server.kill();
    }
  });
}
