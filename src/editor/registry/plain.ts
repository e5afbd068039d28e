/** A notification would turn `[x](command:…)` into a link. */
export function plain(text: string): string {
  return text.replaceAll("](", "] (");
}
