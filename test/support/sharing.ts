import { after, test, type TestContext } from "node:test";
import { inTime } from "./wait.js";

const CASE_MS = 240_000;

interface Shared {
  screenshot(name: string): Promise<string>;
  pageErrors?(): Promise<string[]>;
  afterCase?(): Promise<void>;
  close(): Promise<void>;
}

/**
 * A `test` whose cases share one editor, opened by the first that runs and closed with the enclosing suite or file.
 * A case that fails leaves a screenshot, and the next one gets a new editor.
 */
export function sharing<T extends Shared>(open: () => Promise<T>) {
  let shared: T | undefined;
  const close = async (): Promise<void> => {
    await shared?.close();
    shared = undefined;
  };
  after(close);
  return (name: string, check: (shared: T, context: TestContext) => Promise<unknown>): void =>
    void test(name, async (context) => {
      shared ??= await open();
      try {
        await inTime("the case to end", check(shared, context), CASE_MS);
        await shared.afterCase?.();
      } catch (error) {
        context.diagnostic(await shared.screenshot(`failed-${name}`).catch(() => "No screenshot could be taken."));
        for (const text of (await shared.pageErrors?.().catch(() => []))?.slice(0, 3) ?? []) context.diagnostic(text);
        await close();
        throw error;
      }
    });
}
