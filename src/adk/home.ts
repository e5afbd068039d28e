import { resolve } from "node:path";
import envPaths from "env-paths";

export function dataFolder(): string {
  return resolve(process.env.GANGWAY_HOME || envPaths("gangway", { suffix: "" }).data);
}
