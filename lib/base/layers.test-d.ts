// Checked by tsc and never run.
import type { Layer as SdkLayer } from "@checksix/sdk";
import { expectTypeOf } from "vitest";
import type { Layer } from "./layers";

expectTypeOf<SdkLayer>().toEqualTypeOf<Layer>();
