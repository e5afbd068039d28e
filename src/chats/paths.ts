export * from "../client/paths.js";
