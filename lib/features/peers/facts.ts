export const MEASURER = "system:inversion";

export type ReceiptContent = { choice: string; anticipates: string };
