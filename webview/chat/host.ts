import type { Intent, PageState } from "../../src/thread/messages.js";

declare function acquireVsCodeApi(): { postMessage(message: Intent): void; setState(state: PageState): void };

const api = acquireVsCodeApi();

export const post = (intent: Intent): void => api.postMessage(intent);
/** An editor tab is restored from this after a reload. */
export const rememberChat = (chatId: string): void => api.setState({ version: 1, chatId });
export const openLink = (target: string): void => post({ type: "openLink", target });
export const copy = (text: string): void => post({ type: "copy", text });

export type CommandName = Extract<Intent, { type: "command" }>["name"];
export const runCommand = (name: CommandName): void => post({ type: "command", name });
