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

  <artifactId>amqp-relay-bench</artifactId>
  <description>The benchmark behind bin/bench. It is test code: nothing of it ships.</description>

  <dependencies>
    <dependency>
      <groupId>io.amqprelay</groupId>
      <artifactId>amqp-relay-commands</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.amqprelay</groupId>
      <artifactId>amqp-relay-tests</artifactId>
      <version>${project.version}</version>
      <type>test-jar</type>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <testSourceDirectory>java</testSourceDirectory>
    <plugins>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <skipIfEmpty>true</skipIfEmpty>
        </configuration>
      </plugin>
      <!-- For bin/bench. -->
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <executions>
          <execution>
            <phase>package</phase>
            <goals>
              <goal>build-classpath</goal>
            </goals>
            <configuration>
              <outputFile>${project.build.directory}/classpath</outputFile>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
