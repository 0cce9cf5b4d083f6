// Every record format. The first that fits a file reads it.
import type { EntitySpec } from "../spec/entity-spec.js";
import type { Content } from "./bytes/content.js";
import { json } from "./json/format.js";
import { byteRecords } from "./mainframe/format.js";
import { parquet } from "./parquet/format.js";
import type { RecordFormat } from "./record-format.js";
import { delimited, fixedWidth, workbook } from "./text/formats.js";
import { xml } from "./xml/format.js";

const FORMATS: RecordFormat[] = [workbook, parquet, json, xml, byteRecords, fixedWidth, delimited];

export const formatOf = (content: Content, spec: EntitySpec): RecordFormat =>
  FORMATS.find(({ fits }) => fits(content, spec))!;
