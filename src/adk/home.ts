import { resolve } from "node:path";
import envPaths from "env-paths";

const usual = (): ReturnType<typeof envPaths> => envPaths("gangway", { suffix: "" });

export function dataFolder(): string {
  return resolve(process.env.GANGWAY_HOME || usual().data);
}

export function cacheFolder(): string {
  return process.env.GANGWAY_HOME ? resolve(process.env.GANGWAY_HOME, "cache") : usual().cache;
}
