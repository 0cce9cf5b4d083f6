// The kinds of file that the benchmarks load. `cell(id, random, version)` gives a column's text for a row.
const SURNAMES = [
  "Adeyemi",
  "Berg",
  "Costa",
  "Dubois",
  "Evans",
  "Fischer",
  "García",
  "Huang",
  "Iyer",
  "Jansen",
  "O'Hara",
];
const WESTERN = ["Müller", "Françoise", "Søren", "Núñez", "Åberg", "Größe €", "Zoë"];
const WORLD = ["Żółkiewski", "Дмитриев", "渡辺 直美", "Παπαδόπουλος", "محمد الأمين", "Nguyễn Thị", "김민준"];
const TOWNS = ["Gdansk", "York", "Nagpur", "Lille", "Kobe", "Braga", "Tulsa", "Abuja", "Linz", "Hobart"];

const padded = (number, width) => String(number).padStart(width, "0");
const pick = (list) => (_, random) => list[random % list.length];
const dayParts = (random) => [
  1950 + (random % 60),
  padded(1 + ((random >>> 8) % 12), 2),
  padded(1 + ((random >>> 16) % 28), 2),
];
const isoDate = (_, random) => dayParts(random).join("-");
const slashDate = (_, random) => dayParts(random).reverse().join("/");
const amount = (below, mark) => (_, random) => `${random % below}${mark}${padded((random >>> 20) % 100, 2)}`;
const changing = (cell) => (id, random, version) => cell(id, random + version);
const column = (name, type, cell, rules = {}) => ({
  name,
  type,
  cell,
  rules: type === "decimal" ? { scale: 2, ...rules } : rules,
});

function customers({ names = SURNAMES, date = isoDate, dateRules, mark = ".", keys, ...more } = {}) {
  keys ??= [column("CUSTOMER_ID", "integer", (id) => id)];
  const columns = [
    ...keys,
    column("LAST_NAME", "text", pick(names)),
    column(
      "FIRST_NAME",
      "text",
      (id, random) => `${names[(random >>> 12) % names.length].slice(0, 4)}${random % 5000}`,
    ),
    column("BORN", "date", date, dateRules),
    column("SCORE", "decimal", amount(100, mark)),
    column("EMAIL", "text", (id) => `user${id}@example.com`),
    column("TOWN", "text", pick(TOWNS)),
    column("POSTCODE", "text", (_, random) => padded(random % 100_000, 5)),
    column("SEGMENT", "text", pick(["A", "B", "C", "D"])),
    column("BALANCE", "decimal", changing(amount(1_000_000, mark))),
    column("OPENED", "date", date, dateRules),
    column("BRANCH", "integer", (_, random) => (random % 20 ? random % 900 : "")),
  ];
  return { delimiter: "|", key: keys.map(({ name }) => name), columns, ...more };
}

const KINDS = [
  ["text", pick(TOWNS)],
  ["integer", (_, random) => random % 10_000],
  ["decimal", amount(10_000, ".")],
  ["date", isoDate],
];
const narrow = [
  column("ID", "integer", (id) => id),
  column("CODE", "text", pick(TOWNS)),
  column("AMOUNT", "decimal", changing(amount(10_000, "."))),
];
const filler = Array.from({ length: 247 }, (_, i) => column(`C${i}`, ...KINDS[i % KINDS.length]));

export const PLAIN = customers();

/** `rowsFactor` keeps the files near one size. */
export const SHAPES = {
  "text key": customers({ keys: [column("ACCOUNT", "text", (id) => `GB29-${padded(id, 12)}`)] }),
  "composite key": customers({
    keys: [column("SITE", "text", (id) => `S${id % 156}`), column("TICKET", "integer", (id) => Math.floor(id / 156))],
  }),
  "every field quoted": customers({ quoted: true, delimiter: "," }),
  "non-ASCII text": customers({ names: WORLD }),
  "3 columns": { delimiter: "|", key: ["ID"], columns: narrow, rowsFactor: 3 },
  "250 columns": { delimiter: "|", key: ["ID"], columns: [...narrow, ...filler], rowsFactor: 0.05 },
  "slash dates, decimal commas": customers({
    date: slashDate,
    dateRules: { format: "dd/MM/yyyy" },
    mark: ",",
    delimiter: ";",
    settings: { decimalMark: "," },
  }),
  "windows-1252": customers({ names: WESTERN, settings: { encoding: "windows-1252" } }),
  gzip: customers({ gzip: true }),
};

/** JSON is YAML too. */
export function specOf(shape, settings = {}) {
  const columns = Object.fromEntries(shape.columns.map(({ name, type, rules }) => [name, { type, ...rules }]));
  return JSON.stringify({
    entity: "CUSTOMER",
    mode: "snapshot",
    key: shape.key,
    due: "never",
    columns,
    ...shape.settings,
    ...settings,
  });
}
