// Spoils an honest file in each way that the gateway should notice.
/** Damage that alters fewer rows than this is not planted. */
const FEWEST_ROWS = 20;

const inCells = (types, spoil) => (columns) =>
  columns
    .filter(({ type }) => !types || types.includes(type))
    .map(({ name }) => ({
      names: [name],
      spoil: (row) => ({ [name]: row[name] === "" ? "" : spoil(String(row[name])) }),
    }));

/** Each gives the ways in which it could be done to these columns. */
const OF_COLUMNS = {
  emptied: inCells(null, () => ""),
  swapped: (columns) =>
    columns.flatMap(({ name, type }, at) => {
      const next = columns[at + 1];
      if (next?.type !== type) return [];
      return { names: [name, next.name], spoil: (row) => ({ [name]: row[next.name], [next.name]: row[name] }) };
    }),
  "scaled by 100": inCells(["integer", "decimal"], (text) => String(Math.round(text * 100_000) / 1000)),
  garbled: inCells(["text"], (text) => Buffer.from(text).toString("latin1")),
  "leading zeros lost": inCells(["text"], (text) => (/^\d+$/.test(text) ? String(BigInt(text)) : text)),
  "day and month exchanged": inCells(["date"], (text) =>
    text.slice(8) > "12" ? text : text.replace(/-(..)-(..)/, "-$2-$1"),
  ),
};

export const KINDS = [...Object.keys(OF_COLUMNS), "half the rows", "the last file again"];

/** One file for each kind that applies, in a column that is drawn at random. `names` are the columns that it spoils. */
export function plantedFiles({ columns, key }, { rows }, last, random) {
  const spoilable = Object.entries(columns).flatMap(([name, type]) => (key.includes(name) ? [] : { name, type }));
  const planted = Object.entries(OF_COLUMNS).flatMap(([kind, waysFor]) => {
    const ways = waysFor(spoilable).flatMap(({ names, spoil }) => {
      const spoilt = rows.map((row) => ({ ...row, ...spoil(row) }));
      const altered = spoilt.filter((row, at) => String(row[names[0]]) !== String(rows[at][names[0]]));
      return altered.length >= FEWEST_ROWS ? { kind, names, rows: spoilt } : [];
    });
    return ways.length > 0 ? random.pick(ways) : [];
  });
  const half = rows.length >> 1;
  const isRepeat = JSON.stringify(rows) === JSON.stringify(last.rows);
  return [
    ...planted,
    ...(half >= FEWEST_ROWS ? [{ kind: "half the rows", names: [null], rows: rows.slice(0, half) }] : []),
    ...(last.rows.length >= FEWEST_ROWS && !isRepeat
      ? [{ kind: "the last file again", names: [null], rows: last.rows }]
      : []),
  ];
}
