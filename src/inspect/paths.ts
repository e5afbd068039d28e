import { win32 } from "node:path";
import { brief, listAt, pick, textAt, type JsonObject } from "./message.js";
import type { Fault } from "./rules.js";

export function relativePaths(message: JsonObject, method: string): Fault[] {
  const faults: Fault[] = [];
  const check = (field: string, path: unknown): void => {
    // Windows' rule admits POSIX paths too, so a trace reads the same on every system.
    if (typeof path !== "string" || win32.isAbsolute(path)) return;
    const mend = "Resolve it against the session's cwd.";
    faults.push({ rule: "relative-path", field, problem: `${brief(path)} is not an absolute path.`, mend });
  };
  const checkEach = (list: string, key: string): void =>
    listAt(message, list).forEach((item, index) => check(`${list}[${index}].${key}`, pick(item, key)));

  if (!/^(session|fs|terminal)\//.test(method)) return faults;
  for (const field of ["params.path", "params.cwd"]) check(field, textAt(message, field));
  listAt(message, "params.additionalDirectories").forEach((path, i) =>
    check(`params.additionalDirectories[${i}]`, path),
  );
  for (const tool of ["params.update", "params.toolCall"]) {
    checkEach(`${tool}.locations`, "path");
    checkEach(`${tool}.content`, "path");
  }
  checkEach("params.mcpServers", "command");
  checkEach("result.sessions", "cwd");
  return faults;
}
