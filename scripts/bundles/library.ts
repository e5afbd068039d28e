export async function bundleLibrary(): Promise<void> {}
