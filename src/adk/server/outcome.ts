import type * as acp from "@agentclientprotocol/sdk/unstable";
import { getUserInputRequests, type Event } from "@google/adk";

const REFUSALS =
  /^(SAFETY|RECITATION|BLOCKLIST|PROHIBITED_CONTENT|SPII|JAILBREAK|MODEL_ARMOR|IMAGE_(SAFETY|PROHIBITED_CONTENT|RECITATION))$/;

/** How a turn ended and what it used, gathered from its events. ADK reports failures as events too. */
export class Outcome {
  /** By author: one who goes on after a failure has recovered from it. */
  private readonly endings = new Map<string | undefined, acp.StopReason | Error>();

  constructor(
    /** The session's latest usage update. */
    public context: acp.UsageUpdate | undefined,
    private readonly contextWindow: number | undefined,
  ) {}

  get ending(): acp.StopReason | Error {
    const endings = [...this.endings.values()];
    return endings.find((ending) => ending instanceof Error) ?? endings[0] ?? "end_turn";
  }

  note(event: Event): void {
    if (event.partial) return;
    const ending = endingOf(event);
    if (ending) this.endings.set(event.author, ending);
    else if (event.content?.parts?.length) this.endings.delete(event.author);
    // Gemini repeats its running count on each piece of a reply, so counts replace one another and are never summed.
    const { usageMetadata: counts, customMetadata: { contextWindow, costUsd } = {} } = event;
    if (!counts) return;
    const inputTokens = counts.promptTokenCount ?? 0;
    const outputTokens = (counts.candidatesTokenCount ?? 0) + (counts.thoughtsTokenCount ?? 0);
    const spent = this.context?.cost?.amount;
    const amount = typeof costUsd === "number" ? (spent ?? 0) + costUsd : spent;
    this.context = {
      used: counts.totalTokenCount ?? inputTokens + outputTokens,
      size: typeof contextWindow === "number" ? contextWindow : (this.contextWindow ?? 0),
      ...(amount !== undefined && { cost: { amount, currency: "USD" } }),
    };
  }
}

function endingOf(event: Event): acp.StopReason | Error | undefined {
  const { errorCode, errorMessage, finishReason } = event;
  const pause = getUserInputRequests(event).find(({ kind }) => kind !== "input");
  if (pause) return new Error(`The agent paused for a ${pause.kind} that cannot be given over ACP.`);
  const code = errorCode ?? (finishReason as string | undefined) ?? "";
  if (code === "MAX_TOKENS") return "max_tokens";
  if (REFUSALS.test(code)) return "refusal";
  if (errorMessage?.startsWith("Max number of llm calls limit")) return "max_turn_requests";
  if (errorMessage) return new Error(errorMessage);
  return errorCode && errorCode !== "STOP" ? new Error(`The model stopped with ${errorCode}.`) : undefined;
}
