<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.amqprelay</groupId>
    <artifactId>amqp-relay</artifactId>
    <version>0.2.0</version>
  </parent>

  <artifactId>amqp-relay-relay</artifactId>
  <description>The broker, the listeners and the ack.</description>

  <!-- For the profile "mutation". -->
  <properties>
    <skipPitest>false</skipPitest>
    <crossModule>true</crossModule>
    <targetClasses>io.amqprelay.relay.write.*,io.amqprelay.store.append.BatchSplitter</targetClasses>
    <targetTests>io.amqprelay.relay.write.*Test</targetTests>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.amqprelay</groupId>
      <artifactId>amqp-relay-store</artifactId>
    </dependency>
    <dependency>
      <groupId>com.rabbitmq</groupId>
      <artifactId>amqp-client</artifactId>
      <!-- The relay uses blocking sockets, so that not reading one holds the broker back. -->
      <exclusions>
        <exclusion>
          <groupId>io.netty</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-api</artifactId>
    </dependency>
    <dependency>
      <groupId>net.jqwik</groupId>
      <artifactId>jqwik</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.amqprelay</groupId>
      <artifactId>amqp-relay-client</artifactId>
      <version>${project.version}</version>
      <type>test-jar</type>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
