// Keeps the library within bounds of memory and time while it reads one message.
import { CompressedDataPacket, enums, LiteralDataPacket, type Config, type PartialConfig } from "openpgp";
import { DEFLATED, inflated } from "./inflated.js";
import { PgpRefusal } from "./refusal.js";
import { watchForStall, type StallWatch } from "./stall.js";

/** A sound message gives content long before this. Of a damaged one, the library would keep all that is left. */
const MOST_WITHOUT_CONTENT = 32 * 2 ** 20;

/** What the library's types leave out. */
interface Compressed {
  algorithm: number;
  compressed: ReadableStream<Uint8Array>;
  packets: { stream: ReadableStream<unknown> | null };
  decompress(config: Config): Promise<void>;
}
const Compressed = CompressedDataPacket as unknown as new (config: Config) => Compressed;

export interface Streaming {
  config: PartialConfig;
  /** For the library to read. */
  input: ReadableStream<Uint8Array>;
  /** Content that has come out is written through this. */
  writing(write: Promise<void>): Promise<void>;
}

/** After a fault within a message, the library may wait for ever for the rest of it. So the first fault ends `read`. */
export function withStreaming<T>(file: AsyncIterable<Uint8Array>, read: (streaming: Streaming) => Promise<T>) {
  let watch: StallWatch;
  return new Promise<T>((resolve, reject) => {
    watch = watchForStall(() => reject(new PgpRefusal("damaged")));
    read(streamingFor(file, watch, reject)).then(resolve, reject);
  }).finally(() => watch.stop());
}

function streamingFor(
  file: AsyncIterable<Uint8Array>,
  watch: StallWatch,
  onFault: (error: unknown) => void,
): Streaming {
  let withoutContent = 0;
  let [packings, contents] = [0, 0];

  function fail(error: unknown): never {
    onFault(error);
    throw error;
  }

  function streamOf(chunks: AsyncIterable<Uint8Array>): ReadableStream<Uint8Array> {
    const iterator = chunks[Symbol.asyncIterator]();
    async function pull(controller: ReadableStreamDefaultController<Uint8Array>): Promise<void> {
      const { done, value } = await (chunks === file ? watch.during(iterator.next()) : iterator.next()).catch(fail);
      if (done) return controller.close();
      if ((withoutContent += value.length) > MOST_WITHOUT_CONTENT) fail(new PgpRefusal("damaged"));
      controller.enqueue(value);
    }
    return new ReadableStream({ pull }, { highWaterMark: 0 });
  }

  /** The library unpacks with Node's DecompressionStream, which takes in all of its input as fast as it can. */
  class PacedCompressed extends Compressed {
    override async decompress(config: Config): Promise<void> {
      if (++packings > 1) fail(new PgpRefusal("damaged"));
      if (DEFLATED.includes(this.algorithm)) {
        this.compressed = streamOf(inflated(this.compressed, this.algorithm));
        this.algorithm = enums.compression.uncompressed;
      }
      await super.decompress(config).catch(fail);
      if (!this.packets.stream) fail(new PgpRefusal("damaged"));
      const [laterPackets, watched] = this.packets.stream.tee();
      this.packets.stream = laterPackets;
      watched.pipeTo(new WritableStream()).catch(onFault);
    }
  }

  /** The library lets a packet that is given to it stand anywhere, so a second message is refused here. */
  class OnlyLiteral extends LiteralDataPacket {
    override async read(bytes: Uint8Array): Promise<void> {
      if (++contents > 1) fail(new PgpRefusal("damaged"));
      await super.read(bytes);
    }
  }

  const additionalAllowedPackets = [PacedCompressed, OnlyLiteral] as unknown as Config["additionalAllowedPackets"];
  return {
    config: { allowUnauthenticatedStream: true, additionalAllowedPackets },
    input: streamOf(file),
    writing(write) {
      withoutContent = 0;
      return watch.during(write);
    },
  };
}
