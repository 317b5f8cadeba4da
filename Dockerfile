# Untested: no container engine is part of this project's test suite.
FROM node:22-bookworm AS build
WORKDIR /checksix
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts && rm -rf .next/cache

FROM node:22-bookworm-slim
WORKDIR /checksix
COPY --from=build /checksix .
RUN install -d -o node -g node -m 700 /data && ln -s /checksix/bin/checksix.js /usr/local/bin/checksix
USER node
ENV CHECKSIX_DATA=/data
VOLUME /data
EXPOSE 4600
HEALTHCHECK CMD ["node", "-e", "fetch('http://127.0.0.1:4600/healthz').then((answer) => process.exit(answer.ok ? 0 : 1))"]
ENTRYPOINT ["checksix"]
CMD ["serve", "--host", "0.0.0.0"]
