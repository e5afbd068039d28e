import { Readable } from "node:stream";
import { ndJsonStream, type Stream } from "@agentclientprotocol/sdk/unstable";

const MAX_MESSAGE_BYTES = 128 * 2 ** 20;

let protocolWrite: typeof process.stdout.write | undefined;

/** From here on, whatever else this process prints goes to stderr: `console.log`, and every copy of ADK's logger. */
export function reserveStdout(): typeof process.stdout.write {
  if (!protocolWrite) {
    protocolWrite = process.stdout.write.bind(process.stdout);
    process.stdout.write = process.stderr.write.bind(process.stderr);
    // A client that has gone shows in the callback of the write.
    for (const output of [process.stdout, process.stderr]) output.on("error", () => {});
  }
  return protocolWrite;
}

export function stdioStream(): Stream {
  const write = reserveStdout();
  const output = new WritableStream<Uint8Array>({
    write: (bytes) => new Promise((resolve, reject) => write(bytes, (error) => (error ? reject(error) : resolve()))),
  });
  const input = Readable.toWeb(process.stdin) as ReadableStream<Uint8Array>;
  return ndJsonStream(output, input, { maxMessageBytes: MAX_MESSAGE_BYTES });
}
