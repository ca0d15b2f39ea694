# From the checkout's root: docker build -f docker/Dockerfile -t amqp-relay .
FROM maven:3.9-eclipse-temurin-17 AS build
WORKDIR /build
COPY . .
RUN --mount=type=cache,target=/root/.m2 \
    mvn --batch-mode --quiet -Dquick -Dmaven.test.skip --projects commands --also-make package

FROM eclipse-temurin:17-jre
RUN apt-get update \
    && apt-get install --yes --no-install-recommends curl \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home relay
WORKDIR /opt/amqp-relay
COPY --from=build /build/bin/amqp-relay bin/
COPY --from=build /build/commands/target/amqp-relay.jar commands/target/
ENV PATH=/opt/amqp-relay/bin:$PATH
USER 10001
EXPOSE 8080
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s \
    CMD ["curl", "--silent", "--show-error", "--fail-with-body", "http://127.0.0.1:8080/readyz"]
ENTRYPOINT ["amqp-relay"]
CMD ["run", "--http", "0.0.0.0:8080"]
