/** The host's environment without the editor's own variables, under `overlay`. */
export function childEnvironment(overlay: Readonly<Record<string, string>> = {}): NodeJS.ProcessEnv {
  const inherited = Object.entries(process.env).filter(([name]) => !/^(ELECTRON|VSCODE)_/.test(name));
  return { ...Object.fromEntries(inherited), ...overlay };
}
