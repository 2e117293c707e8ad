/** It is not anchored, as a service may put a prefix before its ids. */
export const UUID = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/i;

/** Equal for two spellings of one id. */
export function foldId(id: string): string {
  return id.trim().toLowerCase();
}
