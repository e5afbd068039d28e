import * as vscode from "vscode";
import type { ChatHandle } from "../../chats/ports.js";
import { configuredModels } from "../../client/bundled-agent.js";
import type { Question } from "../../thread/state.js";
import type { OpenChats } from "../features.js";
import { listModels } from "./language-models.js";

/** Each choice is the id of a command. */
const OFFER: Question = {
  title: "The bundled agent needs a model",
  detail:
    "Add a key for Anthropic, Gemini or OpenAI, or a local server such as Ollama. " +
    "VS Code's own models, such as Copilot's, appear by themselves. The tour needs no account.",
  choices: [
    { id: "gangway.takeTour", label: "Take the Tour", primary: true },
    { id: "gangway.addModel", label: "Add a Model" },
    { id: "gangway.pickAgent", label: "Use Another Agent" },
  ],
  optional: true,
};

/** Shows the coding agent's chats how to get a model while they have none, and restarts them when that changes. */
export class ModelOffers implements vscode.Disposable {
  /** The controller withdraws the offer that a chat shows. */
  private readonly offers = new WeakMap<ChatHandle, AbortController | undefined>();
  private listener: vscode.Disposable | undefined;

  constructor(private readonly chats: OpenChats) {}

  /** Called at each start of the agent, with the variables that it is given. */
  started(chat: ChatHandle, env: Record<string, string>): void {
    this.offers.get(chat)?.abort();
    const offer = configuredModels({ ...process.env, ...env }).length ? undefined : new AbortController();
    this.offers.set(chat, offer);
    if (!offer) return;
    this.listener ??= vscode.lm.onDidChangeChatModels(() => void this.editorModelsChanged());
    void this.show(chat, offer.signal);
  }

  /** The agent reads its keys as it starts. */
  async keysChanged(added?: string): Promise<void> {
    for (const chat of this.chats.all.filter((open) => this.offers.has(open))) {
      if (isBusy(chat)) {
        chat.notice("info", "The model keys have changed", "Run Restart Agent after this turn to apply that here.");
        continue;
      }
      await chat.reconnect();
      if (added) chat.notice("info", `${added} is added`, "It is in the model picker under the prompt box.");
    }
  }

  dispose(): void {
    this.listener?.dispose();
  }

  private async show(chat: ChatHandle, signal: AbortSignal): Promise<void> {
    if (await editorHasModels()) return this.forget(chat, signal);
    for (let command; !signal.aborted && (command = await chat.ask(OFFER, signal));) {
      await vscode.commands.executeCommand(command);
    }
  }

  private forget(chat: ChatHandle, signal: AbortSignal): void {
    if (!signal.aborted) this.offers.set(chat, undefined);
  }

  private async editorModelsChanged(): Promise<void> {
    const waiting = (): ChatHandle[] =>
      this.chats.all.filter((chat) => this.offers.get(chat)?.signal.aborted === false);
    if (!waiting().length || !(await editorHasModels())) return;
    for (const chat of waiting()) {
      this.offers.get(chat)?.abort();
      void chat.reconnect();
    }
  }
}

function isBusy({ state }: ChatHandle): boolean {
  return state.activity !== "idle" && state.activity !== "starting";
}

function editorHasModels(): Promise<boolean> {
  return listModels().then(
    (models) => models.length > 0,
    () => false,
  );
}
