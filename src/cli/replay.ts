export function main(_args: string[]): Promise<number> {
  return Promise.reject(new Error("Not built yet."));
}
