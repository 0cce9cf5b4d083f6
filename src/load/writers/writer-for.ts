import type { Target } from "../../warehouse/target.js";
import { serverWriter } from "./server-writer.js";
import { sqliteWriter } from "./sqlite-writer.js";
import type { Writer } from "./writer.js";

export function writerFor(target: Target): Writer {
  const { config } = target;
  return config.engine === "sqlite" ? sqliteWriter(target, config.folder) : serverWriter(target.db);
}
