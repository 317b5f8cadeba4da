export const EXIT = { success: 0, failed: 1, badUse: 2 } as const;
