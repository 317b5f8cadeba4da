export interface Result {
  measure: string;
  /** As it is printed, such as `96.1% (74 of 77)`. */
  measured: string;
  /** Absent for a figure that is only reported. */
  target?: { text: string; met: boolean };
}

export type Evaluation = (dataFolder: string) => Promise<Result[]>;

export const percent = (part: number, whole: number): string =>
  `${whole === 0 ? "n/a" : `${((100 * part) / whole).toFixed(1)}%`} (${part} of ${whole})`;
