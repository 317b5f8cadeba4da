import { z } from "zod";
import { nameField, namesField, shareField } from "../fields";

export const DEFAULT_MAX_PEER_INFLUENCE = 0.5;

export const inversionSettings = {
  policy: {
    maxPeerInfluence: shareField.optional(),
    /** Peers whose output carries only the outside influence that it inherited. Globs work. */
    teammates: namesField.optional(),
    /** From a channel, or a glob of channels, to the peer that writes to it. */
    peerChannels: z.record(nameField, nameField).optional(),
  },
  tool: {
    /** The peer that writes what this tool returns. */
    peer: nameField.optional(),
    /** The argument that names what the tool competes for, such as `ticket` or `order.id`. */
    resource: nameField.optional(),
  },
};
