import type { Intent } from "../../src/thread/messages.js";

declare function acquireVsCodeApi(): { postMessage(message: Intent): void; setState(state: { chatId: string }): void };

const api = acquireVsCodeApi();

export const post = (intent: Intent): void => api.postMessage(intent);
/** An editor tab is restored from this after a reload. */
export const rememberChat = (chatId: string): void => api.setState({ chatId });
export const openLink = (target: string): void => post({ type: "openLink", target });
export const copy = (text: string): void => post({ type: "copy", text });

export type CommandName = Extract<Intent, { type: "command" }>["name"];
export const runCommand = (name: CommandName): void => post({ type: "command", name });
