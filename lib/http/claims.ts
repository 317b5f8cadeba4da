import { BytesInFlight } from "@/lib/base/wire/in-flight";
import type { Core, Service } from "@/lib/features/core";
import type { Caller } from "@/lib/features/fleet/people/caller";

const bytesInFlight: Service<BytesInFlight> = { create: () => new BytesInFlight() };

/** Callers with no valid key count as one sender. */
export const claimFor = (core: Core, caller: Caller | undefined) =>
  core.service(bytesInFlight).claimFor(caller ? `${caller.kind} ${caller.name}` : "");
