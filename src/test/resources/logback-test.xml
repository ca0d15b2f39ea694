<configuration>
  <appender name="console" class="ch.qos.logback.core.ConsoleAppender">
    <target>System.err</target>
    <encoder>
      <pattern>%d{HH:mm:ss.SSS} %level %logger{0}: %msg%n</pattern>
    </encoder>
  </appender>
  <!-- Finding no Docker engine, and losing a broker that a test killed, are both expected. -->
  <logger name="org.testcontainers.dockerclient" level="off"/>
  <logger name="com.rabbitmq.client" level="off"/>
  <root level="warn">
    <appender-ref ref="console"/>
  </root>
</configuration>
