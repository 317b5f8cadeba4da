export const alertKeys = {
  halt: (id: string) => `halt:${id}`,
  released: (id: string) => `halt-released:${id}`,
  notStopped: (id: string) => `not-stopped:${id}`,
};

export const receiptPath = (id: string): string => `/halts/${id}`;
