import type { Part } from "./part";

export const learningPeer: Part = async (stage) => () => stage.wait(1000);
