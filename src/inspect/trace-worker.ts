// Formats a trace in a thread of its own: redacting a long one takes seconds.
import { parentPort, workerData } from "node:worker_threads";
import { formatTrace } from "./trace.js";

const bytes = new TextEncoder().encode(formatTrace(...(workerData as Parameters<typeof formatTrace>)));
parentPort?.postMessage(bytes, [bytes.buffer]);
