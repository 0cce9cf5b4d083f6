// A feed of each kind of delivery, with its files.
export const rows = (...lines: string[]): string => ["ID,V", ...lines, ""].join("\n");

const spec = (entity: string, mode: string, manifest: string) => `entity: ${entity}
mode: ${mode}
key: [ID]
due: never
columns: { ID: integer, V: text }
manifest: { ${manifest} }
`;

export const EVENTS = `${spec("EV", "delta", 'name: "ev-{date}-{seq}.csv"')}sequence: daily\n`;
export const ev = (number: number, day = 1) => ({ [`ev-2026120${day}-${number}.csv`]: rows(`1,${day}.${number}`) });

export const PARTS = spec("ITEM", "snapshot", 'name: "item-{date}-{part}of{parts}.csv"');
export const part = (number: number, of: number) => ({ [`item-20261201-${number}of${of}.csv`]: rows(`${number},a`) });

export const FOLDERS = spec("ITEM", "snapshot", 'name: "dt={date:yyyy-MM-dd}/part-{part}.csv", done: _SUCCESS');

export const SUMMED = spec("RATE", "snapshot", 'name: "rate-{date}.csv", checksum: "{name}.md5"');

export const BUNDLE = {
  stop: `${spec("STOP", "snapshot", 'name: "net-{date}.zip"')}member: stops.txt`,
  call: `${spec("CALL", "snapshot", 'name: "net-{date}.zip"')}member: calls.txt`,
};
export const net = (call: string) => ({ "stops.txt": rows("1,Quay"), "calls.txt": rows(call) });
