// Public series, read from a folder that holds them as their publishers wrote them. docs/unusual.md names them.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";

const dateIn = (text) => /(\d{4})-?(\d\d)-?(\d\d)/.exec(text).slice(1).join("-");

/** `types` are those of each file's first fields. `options` may leave a line that is no record out. */
function series(folder, name, { mode, key, columns, tidy = (cell) => cell, ...options }) {
  const names = Object.keys(columns);
  const files = readdirSync(folder)
    .sort()
    .flatMap((file) => {
      const text = readFileSync(join(folder, file), "utf8");
      // One is a server's error page.
      if (text.trimStart().startsWith("<")) return [];
      const rows = parse(text, { from: 2, delimiter: "|", quote: false, relax_column_count: true, ...options })
        .filter((cells) => cells.length >= names.length && cells[1] !== "")
        .map((cells) => Object.fromEntries(names.map((column, at) => [column, tidy(cells[at], columns[column])])));
      // A file without a full date in its name holds several days.
      if (/\d{4}-?\d\d-?\d\d/.test(file)) return { date: dateIn(file), rows };
      const dates = [...new Set(rows.map(({ DATE }) => DATE))];
      return dates.map((date) => ({ date, rows: rows.filter(({ DATE }) => DATE === date) }));
    });
  return { name, mode, key, columns, files };
}

const texts = (names) => Object.fromEntries(names.split(" ").map((name) => [name, "text"]));
const tidy = (cell, type) => (type === "date" ? dateIn(cell) : cell === "." ? "" : cell);

export function* realSeries(folder) {
  yield series(join(folder, "sp500"), "S&P 500 members", {
    ...{ mode: "snapshot", key: ["SYMBOL"], delimiter: ",", quote: '"' },
    columns: { ...texts("SYMBOL SECURITY SECTOR INDUSTRY SEAT"), ADDED: "date", CIK: "integer", FOUNDED: "text" },
  });
  yield series(join(folder, "cnb-fx"), "Czech National Bank rates", {
    ...{ mode: "snapshot", key: ["CODE"], from: 3, tidy: (cell) => cell.replace(",", ".") },
    columns: { ...texts("COUNTRY CURRENCY"), UNITS: "integer", CODE: "text", RATE: "decimal" },
  });
  yield series(join(folder, "sec"), "SEC fails to deliver, by day", {
    ...{ mode: "append", key: ["DATE", "CUSIP"], tidy },
    columns: { DATE: "date", ...texts("CUSIP SYMBOL"), FAILS: "integer", DESCRIPTION: "text", PRICE: "decimal" },
  });
  yield series(join(folder, "finra"), "FINRA short volumes", {
    ...{ mode: "append", key: ["DATE", "SYMBOL"], tidy },
    columns: { DATE: "date", SYMBOL: "text", SHORT: "integer", EXEMPT: "integer", TOTAL: "integer", MARKET: "text" },
  });
  yield series(join(folder, "nasdaq"), "Nasdaq listings", {
    ...{ mode: "snapshot", key: ["SYMBOL"] },
    columns: { ...texts("SYMBOL NAME CATEGORY TEST STATUS"), LOT: "integer" },
  });
}
