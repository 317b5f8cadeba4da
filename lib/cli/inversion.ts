import type { Command } from "commander";

export function addInversion(_program: Command): void {}
