import { escapeUTF8 } from "entities/escape";
import type { Report, Result } from "./run.js";

export const EXIT_CODES: Record<Report["outcome"], number> = { passed: 0, failed: 1, "not-started": 2 };

/** An agent's words must not steer a terminal, and XML forbids most control characters. */
function printable(text: string): string {
  return text.replace(/[^\n\t\x20-\x7e\xa0-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/gu, "\ufffd");
}

function verdictOf({ status, level }: Result): "pass" | "skip" | "warn" | "FAIL" {
  if (status !== "failed") return status === "passed" ? "pass" : "skip";
  return level === "mandatory" ? "FAIL" : "warn";
}

export function formatResult(result: Result): string {
  const head = `${verdictOf(result)}  ${result.id.padEnd(36)} ${result.title}`;
  const details = printable(result.details.join("\n"));
  if (!details) return head;
  return result.status === "skipped"
    ? `${head} (${details.split("\n", 1)[0]})`
    : `${head}\n${details.replace(/^/gm, "        ")}`;
}

export function formatSummary({ results, problem, outcome }: Report): string {
  if (problem) return `The agent could not be checked. ${printable(problem)}`;
  const count = (verdict: string): number => results.filter((result) => verdictOf(result) === verdict).length;
  const counts = `${count("pass")} passed, ${count("FAIL")} failed, ${count("warn")} advisory, ${count("skip")} skipped.`;
  return `${counts} ${outcome === "passed" ? "Every mandatory rule holds." : "The agent does not conform."}`;
}

/** An advisory finding is a passing case with output, so that it fails no build. */
export function formatJUnit({ agent, results, problem }: Report): string {
  const xml = (text: string): string => escapeUTF8(printable(text));
  const cases = results.map((result) => {
    const details = xml(result.details.join("\n"));
    const body = {
      pass: "",
      skip: `<skipped message="${details}"/>`,
      warn: `<system-out>Advisory: ${details}</system-out>`,
      FAIL: `<failure message="${xml(result.title)}">${details}</failure>`,
    }[verdictOf(result)];
    return `  <testcase classname="${result.id}" name="${xml(result.title)}" time="${result.ms / 1000}">${body}</testcase>`;
  });
  if (problem)
    cases.unshift(`  <testcase classname="start" name="The agent starts"><error>${xml(problem)}</error></testcase>`);
  const count = (verdict: string): number => results.filter((result) => verdictOf(result) === verdict).length;
  const totals = `tests="${cases.length}" failures="${count("FAIL")}" errors="${problem ? 1 : 0}" skipped="${count("skip")}"`;
  const suite = `<testsuite name="ACP conformance: ${xml(agent.name ?? "agent")}" ${totals}>`;
  return ['<?xml version="1.0" encoding="UTF-8"?>', suite, ...cases, "</testsuite>"].join("\n");
}
