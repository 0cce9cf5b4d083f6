// Every record format. The first that fits a file reads it.
import type { RecordFormat } from "./record-format.js";
import { delimited, fixedWidth, workbook } from "./text/formats.js";

export const FORMATS: RecordFormat[] = [workbook, fixedWidth, delimited];
