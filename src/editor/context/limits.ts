const MB = 2 ** 20;
export const MAX_TEXT_BYTES = MB;
export const MAX_DATA_BYTES = 10 * MB;
export const MAX_FILES_AT_ONCE = 100;

export function tooLarge(name: string, limit: number): Error {
  return new Error(`${name} is larger than ${limit / MB} MB.`);
}
