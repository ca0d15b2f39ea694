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

  <artifactId>amqp-relay-store</artifactId>
  <description>The stored messages: append, get, page, count, follow and erase.</description>

  <!-- For the profile "mutation". -->
  <properties>
    <skipPitest>false</skipPitest>
    <targetClasses>io.amqprelay.store.append.RowClassifier,io.amqprelay.store.append.RequestLimits</targetClasses>
    <targetTests>io.amqprelay.store.append.*Test</targetTests>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.amqprelay</groupId>
      <artifactId>amqp-relay-client</artifactId>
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
