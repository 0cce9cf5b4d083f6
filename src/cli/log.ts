import { pino, type Logger } from "pino";
import { visible } from "../values/visible.js";

/** On standard error: JSON lines for a service manager, or plain sentences on a terminal. */
export function createLog(): Logger {
  const options = {
    level: process.env.GATEWAY_DEBUG ? "debug" : "info",
    base: undefined,
    timestamp: pino.stdTimeFunctions.isoTime,
    formatters: { level: (level: string) => ({ level }) },
  };
  return pino(options, process.stderr.isTTY ? { write: writePlainly } : process.stderr);
}

function writePlainly(line: string): void {
  const { level, msg, status } = JSON.parse(line) as Record<string, string | undefined>;
  // A file's fate is on standard output already.
  if (status && process.stdout.isTTY) return;
  const time = new Date().toTimeString().slice(0, 8);
  process.stderr.write(
    `${time} ${level === "info" ? "" : `${level}: `}${(msg ?? "").split("\n").map(visible).join("\n")}\n`,
  );
}
