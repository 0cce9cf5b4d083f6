import { safeMessage } from "../creds/redact.js";
import { hasCode } from "../system/disk.js";
import { compareText } from "../values/compare.js";
import { UsageError } from "../values/errors.js";

/** Something other than a bad file that kept a pass from doing all of its work. Plain JSON. */
export interface Fault {
  /** `usage` is a wrong setting or spec. A `warning` is shown, and leaves the exit status alone. */
  kind: "usage" | "surroundings" | "warning";
  message: string;
}

export function faultOf(error: unknown, context?: string): Fault {
  return {
    kind: error instanceof UsageError ? "usage" : "surroundings",
    message: context ? `${context}: ${safeMessage(error)}` : safeMessage(error),
  };
}

export function distinct(faults: Fault[]): Fault[] {
  return [...new Map(faults.map((fault) => [fault.message, fault])).values()];
}

export const byMessage = (a: Fault, b: Fault): number => compareText(a.message, b.message);

/** For the specs, or the jobs, that cannot be read. */
export function specFaults({ broken }: { broken: { message: string }[] }): Fault[] {
  return broken.map(({ message }) => ({ kind: "usage", message }));
}

export function inboxError(folder: string, cause: unknown): Error {
  const why = hasCode(cause, "ENOENT")
    ? "is missing. If it is a share, mount it again; otherwise make it, or take it out of gateway.yaml."
    : `cannot be read: ${safeMessage(cause)}`;
  return new Error(`The inbox ${folder} ${why}`, { cause });
}
