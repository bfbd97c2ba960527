import type { Ref } from "./schema";

export const sameName = (one: string, other: string) => one.toLowerCase() === other.toLowerCase();

/** Routes take an ID, or a name in any letter case, and so do the app's URLs. */
export const standsFor = (ref: string, { id, name }: Ref) => id === ref || sameName(name, ref);
