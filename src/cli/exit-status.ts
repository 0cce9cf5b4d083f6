import { messageOf, UsageError } from "../values/errors.js";
import { warn } from "./output.js";

export const EXIT = {
  done: 0,
  /** A file was quarantined or invalid, a job failed, a reconciliation differs, or something is late. */
  attention: 1,
  usage: 2,
  fault: 3,
} as const;

/** The highest status that applies wins. */
export function raiseExit(status: number): void {
  process.exitCode = Math.max(Number(process.exitCode ?? EXIT.done), status);
}

/** Says what went wrong in a sentence. GATEWAY_DEBUG adds the stack. */
export function fail(error: unknown): void {
  warn(process.env.GATEWAY_DEBUG && error instanceof Error ? String(error.stack) : messageOf(error));
  raiseExit(error instanceof UsageError ? EXIT.usage : EXIT.fault);
}
