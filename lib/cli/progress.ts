const PRINT_EVERY_MS = 1000;

export function progressReporter(verb: string): (done: number, total: number) => void {
  let shownAt = performance.now();
  return (done, total) => {
    if (performance.now() - shownAt < PRINT_EVERY_MS) return;
    shownAt = performance.now();
    console.error(`${verb} ${done} of ${total} entries…`);
  };
}
