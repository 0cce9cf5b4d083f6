import { Refusal } from "../problem.js";
import { quoted } from "../text.js";

const SPREADSHEET_ERROR = /^#(?:N\/A|NULL!|DIV\/0!|VALUE!|REF!|NAME\?|NUM!|SPILL!|CALC!)$/i;
const STANDS_FOR_NOTHING =
  /^(?:null|\(null\)|\\N|n\/?a|n\.a\.|nan|nat|none|nil|-{1,3}|[–—?.]|0000-?00-?00[ :0]{0,9})$/i;

function adviceFor(text: string): string | undefined {
  const asNull = `add \`nulls: ['${text}']\` to the spec.`;
  if (text === "") return "It holds only spaces: leave the field empty if there is no value.";
  if (SPREADSHEET_ERROR.test(text)) {
    return `It is a spreadsheet's error value: mend the cell or, if it means "no value", ${asNull}`;
  }
  if (/^#{3,}$/.test(text)) return "A spreadsheet shows this in too narrow a column: widen it and save again.";
  return STANDS_FOR_NOTHING.test(text) ? `If it means "no value", ${asNull}` : undefined;
}

/** Refuses text that is not `kind` ("a date") at all. A well-known stand-in for a value gets its own advice. */
export function notAValue(text: string, kind: string, advice: () => string): Refusal {
  return new Refusal(`not ${kind}`, () => `${quoted(text)} is not ${kind}. ${adviceFor(text) ?? advice()}`);
}
