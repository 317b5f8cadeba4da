export type StageCircumstances = Record<never, never>;
