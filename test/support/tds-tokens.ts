// The few tokens of TDS 7.4 that the scripted peer answers with.
const utf16 = (text: string) => Buffer.from(text, "utf16le");
const shortText = (text: string) => Buffer.concat([Buffer.of(text.length), utf16(text)]);

export function littleEndian(value: number | bigint, size: number): Buffer {
  return Buffer.from(Array.from({ length: size }, (_, i) => Number((BigInt(value) >> BigInt(8 * i)) & 0xffn)));
}

function sized(token: number, ...parts: Buffer[]): Buffer {
  const body = Buffer.concat(parts);
  return Buffer.concat([Buffer.of(token), littleEndian(body.length, 2), body]);
}

export const loginAccepted = sized(0xad, Buffer.of(1, 0x74, 0, 0, 4), shortText("peer"), Buffer.of(13, 0, 0, 0));

export function failure(number: number, message: string): Buffer {
  const text = [littleEndian(message.length, 2), utf16(message)];
  return sized(0xaa, littleEndian(number, 4), Buffer.of(1, 16), ...text, shortText(""), shortText(""), Buffer.alloc(4));
}

export function done(count?: number, status = count === undefined ? 0 : 0x10): Buffer {
  return Buffer.concat([Buffer.of(0xfd, status, 0, 0, 0), littleEndian(count ?? 0, 8)]);
}

/** A column's type and one value of it, as they are on the wire. */
export interface WireValue {
  type: number[];
  bytes: Buffer;
}

export const withLength = (...parts: Buffer[]) => Buffer.concat([Buffer.of(Buffer.concat(parts).length), ...parts]);

export const text = (value: string): WireValue => ({
  type: [0xe7, 0x40, 0x1f, 0x09, 0x04, 0xd0, 0x00, 0x34],
  bytes: Buffer.concat([littleEndian(2 * value.length, 2), utf16(value)]),
});

export const integer = (value: number | bigint): WireValue => ({
  type: [0x26, 8],
  bytes: withLength(littleEndian(value, 8)),
});

/** One row, that many times. */
export function resultSet(row: Record<string, WireValue>, times = 1): Buffer {
  const columns = Object.entries(row).map(([name, { type }]) =>
    Buffer.concat([Buffer.of(0, 0, 0, 0, 1, 0, ...type), shortText(name)]),
  );
  const cells = Buffer.concat([Buffer.of(0xd1), ...Object.values(row).map(({ bytes }) => bytes)]);
  return Buffer.concat([
    Buffer.of(0x81),
    littleEndian(columns.length, 2),
    ...columns,
    Buffer.alloc(cells.length * times, cells),
  ]);
}
