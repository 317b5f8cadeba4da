import { expect, test } from "vitest";
import { createRouter, decodeParams } from "./router";
import { ROUTES } from "./routes";

const findRoute = createRouter(ROUTES);

function answerTo(request) {
  try {
    const match = findRoute(...request.split(" "));
    return match ? [match.route.path, decodeParams(match.rawParams)] : "dashboard";
  } catch ({ status, message }) {
    return `${status} ${message}`;
  }
}

const NO_ROUTE = "404 There is no such route.";

test.each([
  ["GET /v1/halts/a%2Fb%2520c", ["/v1/halts/{id}", { id: "a/b%20c" }]],
  ["GET /v1/halts/a#b;c", ["/v1/halts/{id}", { id: "a#b;c" }]],
  [`GET /v1/halts/${"x".repeat(200)}`, ["/v1/halts/{id}", { id: "x".repeat(200) }]],
  [`GET /v1/halts/${"x".repeat(201)}`, expect.stringMatching(/^400 id: .*200/)],
  ["GET /v1/halts/%zz", "400 id: is not valid percent-encoding"],
  ["GET /v1/halts/", NO_ROUTE],
  ["GET /v1/halts/one/", NO_ROUTE],
  ["POST /v1/halts//release", NO_ROUTE],
  ["GET /v1/%73tatus", NO_ROUTE],
  ["GET /v1/Status", NO_ROUTE],
  ["DELETE /v1/reviews", "405 This route takes GET or POST or PATCH."],
  ["OPTIONS /v1/steps", "405 This route takes POST."],
  ["HEAD /v1/signal", "405 This route takes GET."],
  ["HEAD /healthz", ["/healthz", {}]],
  ["GET /proxy/openai/v1/models/acme/small", ["/proxy/openai/v1/models/{...model}", { model: "acme/small" }]],
  ["GET /proxy/openai/v1/models/", ["/proxy/openai/v1/{...other}", { other: "models/" }]],
  ["GET /halts/one", "dashboard"],
  ["GET /", "dashboard"],
])("%s", (request, answer) => expect(answerTo(request)).toEqual(answer));
