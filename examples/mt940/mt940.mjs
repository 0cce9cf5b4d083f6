// Turns MT940 bank statements on standard input into one row of CSV for each entry.
import { readFileSync } from "node:fs";

const BALANCE = /^([CD])\d{6}([A-Z]{3})(\d+,\d*)/;
const ENTRY = /^(\d{6})(?:\d{4})?(C|D|RC|RD)[A-Z]?(\d+,\d*)/;

function fail(message) {
  console.error(message);
  process.exit(1);
}

/** In thousandths, the finest that any currency has. A reversed credit, RC, is a debit. */
function units(mark, amount) {
  const [whole, decimals] = amount.split(",");
  return BigInt(whole + decimals.padEnd(3, "0")) * (mark === "D" || mark === "RC" ? -1n : 1n);
}

const rows = [];
let [account, number, currency, balance, entries] = [];
for (const [, tag, text] of readFileSync(0, "latin1").matchAll(/^:(\d\d)[A-Z]?:(.*(?:\r?\n(?![:-]).*)*)/gm)) {
  const parts = (pattern) => pattern.exec(text) ?? fail(`Statement ${number}: field ${tag} cannot be read.`);
  if (tag === "25") account = text.trim();
  if (tag === "28") number = text.trim();
  if (tag === "60") {
    if (entries) fail("A statement has no closing balance.");
    const [, mark, code, amount] = parts(BALANCE);
    [currency, balance, entries] = [code, units(mark, amount), []];
  }
  if (tag === "61") {
    const [, date, mark, amount] = parts(ENTRY);
    if (!entries) fail(`Statement ${number} has no opening balance.`);
    balance += units(mark, amount);
    entries.push([
      account,
      number,
      entries.length + 1,
      date,
      currency,
      (units(mark, amount) < 0 ? "-" : "") + amount,
      "",
    ]);
  }
  if (tag === "86" && entries?.length) entries.at(-1)[6] = text.replace(/\s+/g, " ").trim();
  if (tag === "62") {
    const [, mark, , amount] = parts(BALANCE);
    if (units(mark, amount) !== balance) fail(`Statement ${number}: its entries do not add up to its closing balance.`);
    rows.push(...entries);
    entries = undefined;
  }
}
if (entries || balance === undefined) fail("The file has no closing balance. It may be cut short.");

console.log("ACCOUNT,STATEMENT,ENTRY,VALUE_DATE,CURRENCY,AMOUNT,DETAILS");
for (const row of rows) console.log(row.map((value) => `"${String(value).replaceAll('"', '""')}"`).join(","));
