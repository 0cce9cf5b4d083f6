import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";

/** A self-signed certificate for one name, and the file that holds it. Call it inside a test. */
export function makeCertificate(name = "DNS:localhost"): { key: string; cert: string; file: string } {
  const folder = mkdtempSync(join(tmpdir(), "gateway-certificate-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const request = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1 -subj /CN=test
    -addext subjectAltName=${name} -keyout key.pem -out cert.pem`;
  execFileSync("openssl", request.split(/\s+/), { cwd: folder, stdio: "pipe" });
  const file = join(folder, "cert.pem");
  return { key: readFileSync(join(folder, "key.pem"), "utf8"), cert: readFileSync(file, "utf8"), file };
}
