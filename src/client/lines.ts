export { readLines } from "../terminals/lines.js";
