// Honest feeds with the habits that could pass for damage: weekdays, holidays, month ends, growth, running totals,
// a yearly repricing, very few rows, and every row changing daily. Each is a spec's parts and a list of files.
const DAYS = 430;
const NAMES = "Novak Okafor Müller Tanaka Moreau Haddad Søren O'Neill Silva Brown García Kim".split(" ");
const CITIES = "Warsaw Leeds Pune Lyon Osaka Porto Austin Lagos Graz Perth".split(" ");
const HOLIDAYS = ["01-01", "04-18", "05-01", "08-25", "12-25", "12-26"];
const DAY_MS = 86_400_000;

export function randomFrom(seed) {
  let state = Math.imul(seed, 0x9e3779b9);
  function next() {
    let mixed = (state = (state + 0x6d2b79f5) | 0);
    mixed = Math.imul(mixed ^ (mixed >>> 15), mixed | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  }
  const below = (limit) => Math.floor(next() * limit);
  const normal = () => Math.sqrt(-2 * Math.log(1 - next())) * Math.cos(2 * Math.PI * next());
  return {
    below,
    normal,
    chance: (share) => next() < share,
    pick: (list) => list[below(list.length)],
    /** Log-normal. */
    around: (middle, spread) => middle * Math.exp(spread * normal()),
  };
}

const dateAt = (ms) => new Date(ms).toISOString().slice(0, 10);
const later = (date, days) => dateAt(Date.parse(date) + days * DAY_MS);
const times = (count, make) => Array.from({ length: Math.max(0, Math.round(count)) }, (_, at) => make(at));
const money = (amount) => amount.toFixed(2);

function calendar(random, count = DAYS) {
  const first = later("2015-01-01", random.below(365));
  return times(count, (at) => {
    const date = later(first, at);
    const weekday = new Date(date).getUTCDay();
    const isHoliday = HOLIDAYS.includes(date.slice(5));
    const [month, day] = date.split("-").slice(1).map(Number);
    const isMonthEnd = later(date, 1).endsWith("-01");
    return { at, date, weekday, month, day, isHoliday, isMonthEnd, isWorkday: weekday % 6 !== 0 && !isHoliday };
  });
}

const person = (random) => ({
  NAME: `${random.pick(NAMES)} ${random.pick(NAMES)}`,
  CITY: random.pick(CITIES),
  POSTCODE: String(random.below(40_000)).padStart(5, "0"),
  BORN: later("1950-01-01", random.below(18_000)),
});
const PERSON = { NAME: "text", CITY: "text", POSTCODE: "text", BORN: "date" };

/** A snapshot whose rows `change` each day. `growth` and `loss` are daily shares. */
function snapshots(random, days, { size, growth = 0, loss = 0, make, change }) {
  let [rows, lastId] = [[], 0];
  const add = (count) => rows.push(...times(count, () => ({ ID: ++lastId, ...make() })));
  add(size);
  return days.map((day) => {
    rows = rows.filter(() => !random.chance(loss)).map((row) => ({ ...row, ...change(row, day) }));
    add(rows.filter(() => random.chance(growth)).length);
    return { date: day.date, rows: rows.slice() };
  });
}

const customers = (size, growth) => (random) => ({
  mode: "snapshot",
  columns: { ID: "integer", ...PERSON, PHONE: "text", VISITS: "integer", BALANCE: "decimal" },
  files: snapshots(random, calendar(random), {
    ...{ size, growth, loss: 0.001 },
    make: () => ({
      ...person(random),
      PHONE: random.chance(0.6) ? `0${1e8 + random.below(9e8)}` : "",
      VISITS: random.below(40),
      BALANCE: money(random.around(900, 1)),
    }),
    change: (row, { isWorkday }) => ({
      ...(random.chance(isWorkday ? 0.03 : 0.005) && { VISITS: row.VISITS + 1, BALANCE: money(random.around(900, 1)) }),
      ...(random.chance(0.002) && { CITY: random.pick(CITIES), PHONE: "" }),
    }),
  }),
});

const priceList = (random) => ({
  mode: "snapshot",
  columns: { ID: "integer", CODE: "text", LENGTH: "integer", WIDTH: "integer", PRICE: "decimal", OFFER: "decimal" },
  files: snapshots(random, calendar(random, 2 * DAYS), {
    size: 400,
    make: () => ({
      CODE: String(random.below(200_000)).padStart(6, "0"),
      ...{ LENGTH: 10 + random.below(90), WIDTH: 10 + random.below(90) },
      ...{ PRICE: money(random.around(20, 0.8)), OFFER: "" },
    }),
    change: ({ PRICE }, { month, day, weekday, isWorkday }) => ({
      ...(isWorkday && random.chance(0.01) && { PRICE: money(random.around(PRICE, 0.1)) }),
      ...(month === 1 && day === 1 && { PRICE: money(PRICE * 1.04) }),
      ...(weekday === 5 && random.chance(0.4) && { OFFER: money(PRICE * 0.8) }),
      ...(weekday === 1 && { OFFER: "" }),
    }),
  }),
});

function quotes(random) {
  const days = calendar(random, 600).filter(({ isWorkday }) => isWorkday);
  const crash = 100 + random.below(200);
  const market = days.map((_, at) => (at === crash ? [0.8, 4] : [random.around(1, 0.01), random.around(1, 0.2)]));
  const numbers = { PREVIOUS: "decimal", OPEN: "decimal", CLOSE: "decimal", VOLUME: "integer" };
  return {
    mode: "snapshot",
    columns: { ID: "integer", NAME: "text", ...numbers, TRADED: "date" },
    files: snapshots(random, days, {
      size: 300,
      make: () => ({ NAME: `${random.pick(NAMES)} Ltd`, CLOSE: random.around(50, 1), size: random.around(1e5, 1.5) }),
      change({ CLOSE, size }, day) {
        const [move, trade] = market[days.indexOf(day)];
        const [open, close] = [0.005, 0.02].map((spread) => money(random.around(CLOSE * move, spread)));
        const VOLUME = Math.round(random.around(size * trade, 0.5));
        return { PREVIOUS: money(Number(CLOSE)), OPEN: open, CLOSE: close, VOLUME, TRADED: day.date };
      },
    }),
  };
}

const runningTotals = (random) => ({
  mode: "snapshot",
  columns: { ID: "integer", ...PERSON, MTD: "decimal", QTD: "decimal", YTD: "decimal", INTEREST: "decimal" },
  files: snapshots(random, calendar(random), {
    size: 300,
    make() {
      const rate = random.around(40, 0.7);
      return { ...person(random), rate, MTD: 15 * rate, QTD: 45 * rate, YTD: 180 * rate };
    },
    change({ rate, MTD, QTD, YTD }, { month, day, isMonthEnd }) {
      const spent = random.around(rate, 0.3);
      const total = (before, restarts) => money((restarts && day === 1 ? 0 : Number(before)) + spent);
      const INTEREST = isMonthEnd ? money(MTD / 100) : "";
      return { MTD: total(MTD, true), QTD: total(QTD, month % 3 === 1), YTD: total(YTD, month === 1), INTEREST };
    },
  }),
});

function sales(random) {
  let lastId = 0;
  const files = calendar(random).map(({ at, date, weekday, month, isHoliday }) => {
    const trade = [0.4, 1, 0.9, 0.9, 1, 1.3, 1.6][weekday] * (month === 12 ? 1.3 : 1) * (isHoliday ? 0.3 : 1);
    const rows = times(random.around(300 * trade * 1.001 ** at, 0.07), () => ({
      ...{ ID: ++lastId, ...person(random), SOLD: date, ITEMS: 1 + random.below(5) },
      ...{ AMOUNT: money(random.around(month === 12 ? 45 : 30, 0.9)), COUPON: random.chance(0.3) ? "SAVE10" : "" },
    }));
    return { date, rows };
  });
  const sale = { SOLD: "date", ITEMS: "integer", AMOUNT: "decimal", COUPON: "text" };
  return { mode: "append", columns: { ID: "integer", NAME: "text", POSTCODE: "text", ...sale }, files };
}

function postings(random) {
  const days = calendar(random, 600).filter(({ isWorkday }) => isWorkday);
  let voucher = 40_000;
  const files = days.map(({ date, month }, at) => {
    const isClosing = days[at + 1]?.month !== month;
    const rows = times(random.around(isClosing ? 900 : 250, 0.1), () => {
      const isCredit = random.chance(isClosing ? 0.8 : 0.3);
      const amount = money(random.around(isCredit ? (isClosing ? 2500 : 800) : 60, 1));
      const sides = { DEBIT: isCredit ? "" : amount, CREDIT: isCredit ? amount : "" };
      return { VOUCHER: String(++voucher).padStart(6, "0"), NAME: person(random).NAME, BOOKED: date, ...sides };
    });
    return { date, rows };
  });
  const columns = { VOUCHER: "text", NAME: "text", BOOKED: "date", DEBIT: "decimal", CREDIT: "decimal" };
  return { mode: "append", key: [], columns, files };
}

/** Only the orders that are new or have moved on. A shipped order loses its place in the warehouse. */
const orders = (size) => (random) => {
  let [open, lastId] = [[], 0];
  const files = calendar(random).map(({ date, isWorkday }) => {
    const shipped = open.filter(() => random.chance(isWorkday ? 0.5 : 0.1));
    const placed = times(random.around(isWorkday ? size : size / 3, size < 20 ? 0.6 : 0.1), () => ({
      ...{ ID: ++lastId, ...person(random), STATUS: "OPEN", BIN: `R${random.below(90)}` },
      ...{ TOTAL: money(random.around(80, 0.7)), CHANGED: date },
    }));
    open = [...open.filter((order) => !shipped.includes(order)), ...placed];
    return {
      date,
      rows: [...shipped.map((order) => ({ ...order, STATUS: "SENT", BIN: "", CHANGED: date })), ...placed],
    };
  });
  const order = { STATUS: "text", BIN: "text", TOTAL: "decimal", CHANGED: "date" };
  return { mode: "delta", columns: { ID: "integer", NAME: "text", POSTCODE: "text", ...order }, files };
};

/** Four files a day. The sun gives nothing at night, and the temperature passes through zero in winter. */
function readings(random) {
  let lastId = 0;
  const files = calendar(random, 150).flatMap(({ date, month }) =>
    [1, 2, 3, 4].map((sequence) => {
      const warmth = 9 - 10 * Math.cos((month * Math.PI) / 6) + (sequence === 3 ? 4 : 0) + 3 * random.normal();
      const rows = times(200 - random.below(8), (at) => ({
        ...{ ID: ++lastId, STATION: String(at * 7).padStart(4, "0"), TAKEN: date },
        ...{ DEGREES: money(warmth + 2 * random.normal()), PRESSURE: Math.round(random.around(1013, 0.01)) },
        SUN: sequence === 2 || sequence === 3 ? Math.round(random.around(300, 0.6)) : "",
      }));
      return { date, sequence, rows };
    }),
  );
  const reading = { TAKEN: "date", DEGREES: "decimal", PRESSURE: "integer", SUN: "integer" };
  return {
    mode: "append",
    settings: "sequence: daily\n",
    columns: { ID: "integer", STATION: "text", ...reading },
    files,
  };
}

const payroll = (random) => ({
  mode: "snapshot",
  columns: { ID: "integer", ...PERSON, SALARY: "decimal", BONUS: "decimal" },
  files: snapshots(
    random,
    calendar(random, 3650).filter(({ isMonthEnd }) => isMonthEnd),
    {
      ...{ size: 300, growth: 0.02, loss: 0.015 },
      make: () => ({ ...person(random), SALARY: money(random.around(3000, 0.4)), BONUS: "" }),
      change: ({ SALARY }, { month }) => ({
        SALARY: money(SALARY * (month === 4 || random.chance(0.02) ? 1.03 : 1)),
        BONUS: month === 12 ? money(random.around(SALARY, 0.3)) : "",
      }),
    },
  ),
});

const FEEDS = {
  "customers, of which a few change": customers(600, 0.002),
  "customers that grow twentyfold": customers(100, 0.008),
  "twelve customers": customers(12, 0.001),
  "prices, with weekend offers and a yearly repricing": priceList,
  "quotes that all change daily, with a crash": quotes,
  "running totals, with interest at month ends": runningTotals,
  "sales by weekday, with holidays": sales,
  "postings without a key, tripled at month ends": postings,
  "a delta of orders": orders(200),
  "a delta of a few orders": orders(6),
  "readings, four times a day": readings,
  "a monthly payroll, with a yearly bonus": payroll,
};

export function* madeUpSeries(seed) {
  for (const [at, [name, make]] of Object.entries(FEEDS).entries())
    yield { name, key: ["ID"], ...make(randomFrom(1000 * seed + at)) };
}
