import { readFileSync } from "node:fs";
import { rootCertificates } from "node:tls";
import type { Home } from "../home/home.js";
import { messageOf, UsageError } from "../values/errors.js";

/** The company's own certificate authorities beside the usual ones, or undefined for just those. */
export function authorities(home: Home): string[] | undefined {
  const file = home.settings.proxy?.ca;
  try {
    return file === undefined ? undefined : [...rootCertificates, readFileSync(file, "utf8")];
  } catch (error) {
    throw new UsageError(`The file that proxy.ca names cannot be read: ${messageOf(error)}`);
  }
}
