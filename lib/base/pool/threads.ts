import { Piscina } from "piscina";

/** The main thread goes first when both want the processor. */
const NICENESS = 10;

/** None starts before it is needed, or keeps the process alive. */
export const backgroundThreads = (limits: ConstructorParameters<typeof Piscina>[0]): Piscina =>
  new Piscina({
    minThreads: 0,
    niceIncrement: NICENESS,
    // A worker that waits on atomics collects no garbage meanwhile.
    atomics: "disabled",
    recordTiming: false,
    execArgv: [],
    ...limits,
    // One that fails while it is idle has lost nothing, and the next task starts another.
  }).on("error", () => {});
