import { Agent, request } from "node:http";
import { json } from "node:stream/consumers";

/** Lighter than `fetch`, which would take the processor from the server that is being measured. */
export function poster(port: number, maxSockets: number) {
  const agent = new Agent({ keepAlive: true, maxSockets });
  return <Answer>(key: string, path: string, body: object) =>
    new Promise<Answer>((resolve, reject) => {
      const options = {
        agent,
        host: "127.0.0.1",
        port,
        path,
        method: "POST",
        headers: { authorization: `Bearer ${key}` },
      };
      request(options, (response) => {
        if (response.statusCode === 200) resolve(json(response) as Promise<Answer>);
        else reject(new Error(`${path} was answered ${response.statusCode}.`));
      })
        .on("error", reject)
        .end(JSON.stringify(body));
    });
}
