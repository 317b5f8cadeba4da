// Loaded with --import, it refuses every connection that would leave the machine, and says so on stderr.
import { Socket } from "node:net";

const { connect } = Socket.prototype;

Socket.prototype.connect = function (...args) {
  const [first, second] = args.flat();
  const host = (typeof first === "object" ? first.host : second) ?? "localhost";
  if (typeof host !== "string" || ["127.0.0.1", "::1", "localhost"].includes(host)) return connect.apply(this, args);
  console.error(`Refused a connection to ${host}.`);
  throw new Error(`Refused a connection to ${host}.`);
};
