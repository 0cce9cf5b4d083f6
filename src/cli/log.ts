import { pino, type Logger } from "pino";
import { visible } from "../values/visible.js";

/** On standard error: JSON lines for a service manager, or plain sentences where a person reads along. */
export function createLog(isForPerson: boolean): Logger {
  const options = {
    level: process.env.GATEWAY_DEBUG ? "debug" : "info",
    base: undefined,
    timestamp: pino.stdTimeFunctions.isoTime,
    formatters: { level: (level: string) => ({ level }) },
  };
  const isBesideOutput = isForPerson || process.stdout.isTTY;
  const plain = { write: (line: string) => writePlainly(line, isBesideOutput) };
  return pino(options, isForPerson || process.stderr.isTTY ? plain : process.stderr);
}

function writePlainly(line: string, isBesideOutput: boolean): void {
  const { level, msg, status } = JSON.parse(line) as Record<string, string | undefined>;
  // A file's fate is on standard output already.
  if (status && isBesideOutput) return;
  const time = new Date().toTimeString().slice(0, 8);
  process.stderr.write(
    `${time} ${level === "info" ? "" : `${level}: `}${(msg ?? "").split("\n").map(visible).join("\n")}\n`,
  );
}
