/** VS Code turns `[text](target)` in a notification into a link, and `$(name)` in a label into an icon. */
export function plain(text: string): string {
  return text.replace(/([\]$])\(/g, "$1\u200b(");
}
