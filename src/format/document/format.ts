// A syntax as a record format.
import type { EntitySpec } from "../../spec/entity-spec.js";
import { looseName } from "../../spec/sql-name.js";
import type { Content } from "../bytes/content.js";
import { encodingOf } from "../bytes/encoding.js";
import type { Opening } from "../proof/byte-hash.js";
import type { RecordFormat } from "../record-format.js";
import { DELIMITERS, splitLine } from "../text/fields.js";
import { delimited } from "../text/formats.js";
import type { Syntax } from "./syntax.js";

const LONGEST_NAME_ROW = 2 ** 17;

/** Whatever its sender's form, an entity's export and its rejected rows are delimited text under the spec's names. */
async function isDelimitedCopy(
  syntax: Syntax,
  { head }: Content,
  opening: Pick<Opening, "start" | "encoding">,
  spec: EntitySpec,
): Promise<boolean> {
  const top = head.subarray(opening.start, opening.start + LONGEST_NAME_ROW);
  const text = (await encodingOf(top, opening.encoding.name)).decodeLoosely(top).trimStart();
  const [line = ""] = text.split(/[\r\n]/, 1);
  if (opening.start > 0 && /^[^[{<]/.test(line)) return true;
  const spell = syntax.opener.test(line) ? String : looseName;
  return DELIMITERS.some((delimiter) => {
    const names = new Set(splitLine(line, delimiter).map((name) => spell(name)));
    const found = spec.columns.filter(({ name }) => names.has(spell(name))).length;
    return spell === String ? found === spec.columns.length : 2 * found > spec.columns.length;
  });
}

export function documentFormat(syntax: Syntax): RecordFormat {
  return {
    fits: (_, spec) => spec.format === syntax.name,
    isRendered: false,
    async open(content, request) {
      if (await isDelimitedCopy(syntax, content, request.opening, request.extract.spec))
        return delimited.open(content, request);
      return (await import("./reader.js")).openDocument(syntax, content, request);
    },
    async glance(content, request) {
      if (await isDelimitedCopy(syntax, content, request.opening, request.extract.spec)) return null;
      return (await import("./glance.js")).glanceAt(syntax, content, request);
    },
    async copyRecords(content, request) {
      if (await isDelimitedCopy(syntax, content, request.opening, request.extract.spec)) return null;
      return (await import("./copies.js")).copyRecords(syntax, content, request);
    },
  };
}
