# Build it in a folder that holds the tarball from `npm pack`. See docs/install.md.
FROM node:24-bookworm AS build
COPY gateway-*.tgz /tmp/
RUN npm install --global --prefix /opt/gateway --allow-scripts=better-sqlite3 /tmp/gateway-*.tgz

FROM node:24-bookworm-slim
COPY --from=build /opt/gateway /opt/gateway
ENV PATH=/opt/gateway/bin:$PATH GATEWAY_HOME=/srv/gateway GATEWAY_KEY_FILE=/var/lib/gateway/key
RUN install -d -o node -g node -m 700 /srv/gateway /var/lib/gateway
USER node
WORKDIR /srv/gateway
VOLUME /srv/gateway /var/lib/gateway
EXPOSE 8080
ENTRYPOINT ["gateway"]
CMD ["serve"]
