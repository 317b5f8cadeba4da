# `npm run check:image` runs these steps and starts the result, without a container engine.
# On Node 24 a sign-in does not slow the steps of agents, as it does on 20 and 22.
FROM node:24-bookworm AS build
WORKDIR /checksix
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts && rm -rf .next/cache

FROM node:24-bookworm-slim
WORKDIR /checksix
COPY --from=build /checksix .
RUN install -d -o node -g node -m 700 /data && ln -s /checksix/bin/checksix.js /usr/local/bin/checksix
# The user `node`, by number, so that Kubernetes can tell that it is not root.
USER 1000:1000
ENV CHECKSIX_DATA=/data
VOLUME /data
EXPOSE 4600
HEALTHCHECK CMD ["node", "-e", "fetch('http://127.0.0.1:4600/healthz').then((answer) => process.exit(answer.ok ? 0 : 1))"]
ENTRYPOINT ["checksix"]
CMD ["serve", "--host", "0.0.0.0"]
