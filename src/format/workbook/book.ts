// What a workbook says of itself: its sheets, its date system, and where its styles and strings are.
import type { EntitySpec } from "../../spec/entity-spec.js";
import { problem } from "../../values/problem.js";
import { excerpt } from "../text/fields.js";
import { Unreadable, damagedWorkbook } from "../unreadable.js";
import type { Parts, Relationship } from "./parts.js";
import { type Part, decodeEntities, decodeEscapes, localName, parseWhole } from "./xml.js";

const USUAL_PATH = "xl/workbook.xml";

interface Sheet {
  name: string;
  hidden: boolean;
  relationship: Relationship | undefined;
}

export interface Book {
  sheet: Part;
  styles: Part | undefined;
  strings: Part | undefined;
  date1904: boolean;
}

const pathOf = (relationships: Map<string, Relationship>, type: string): string | undefined =>
  [...relationships.values()].find((each) => each.type === type)?.path;

/** The path of the workbook's main part, or null if the zip is something else, such as a Word document. */
export async function findBook(parts: Parts): Promise<string | null> {
  const path = pathOf(await parts.relationshipsOf(""), "officeDocument");
  if (path && /\.xml$/i.test(path) && pathOf(await parts.relationshipsOf(path), "worksheet")) return path;
  return parts.open(USUAL_PATH) ? USUAL_PATH : null;
}

function chosenSheet(sheets: Sheet[], spec: EntitySpec | undefined): Sheet {
  const withCells = sheets.filter(({ relationship }) => (relationship?.type ?? "worksheet") === "worksheet");
  if (withCells.length === 0) throw damagedWorkbook("it has no sheet of cells");
  if (spec?.sheet === undefined) return withCells.find(({ hidden }) => !hidden) ?? withCells[0]!;
  const named = withCells.find(({ name }) => name === spec.sheet);
  if (named) return named;
  const message = `The workbook has no sheet "${spec.sheet}", only ${excerpt(withCells.map(({ name }) => name).join(", "))}. Rename the sheet, or correct "sheet" in ${spec.file}.`;
  throw new Unreadable(problem("columns-mismatch", message, { cause: "no such sheet" }));
}

/** The sheet is the spec's, else the first that is visible. */
export async function readBook(parts: Parts, path: string, spec: EntitySpec | undefined): Promise<Book> {
  const main = parts.open(path);
  if (!main) throw damagedWorkbook(`it lacks ${path}`);
  const relationships = await parts.relationshipsOf(path);
  const sheets: Sheet[] = [];
  let date1904: boolean | undefined;
  await parseWhole(main, {
    open(name, attributes) {
      // An extension further down has an element of the same name.
      if (name === "workbookPr") date1904 ??= /^(1|true)$/i.test(attributes().date1904 ?? "");
      if (name !== "sheet") return;
      const [, id = ""] = Object.entries(attributes()).find(([key]) => localName(key) === "id") ?? [];
      sheets.push({
        name: decodeEscapes(decodeEntities(attributes().name ?? "")),
        hidden: /hidden/i.test(attributes().state ?? ""),
        relationship: relationships.get(id),
      });
    },
  });
  const { name, relationship } = chosenSheet(sheets, spec);
  const sheet = relationship && parts.open(relationship.path);
  if (!sheet) throw damagedWorkbook(`it lacks the cells of its sheet "${name}"`);
  const related = (type: string) => parts.open(pathOf(relationships, type) ?? `xl/${type}.xml`);
  return { sheet, styles: related("styles"), strings: related("sharedStrings"), date1904: date1904 ?? false };
}
