<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>org.ofi4j</groupId>
    <artifactId>ofi4j-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>
  <artifactId>ofi4j-streams</artifactId>
  <description>Ordered, reliable byte streams that share an endpoint</description>

  <dependencies>
    <dependency>
      <groupId>org.ofi4j</groupId>
      <artifactId>ofi4j-api</artifactId>
    </dependency>
    <dependency>
      <groupId>org.ofi4j</groupId>
      <artifactId>ofi4j-java-provider</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.ofi4j</groupId>
      <artifactId>ofi4j-jni-bridge</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.ofi4j</groupId>
      <artifactId>ofi4j-junit</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.ofi4j</groupId>
      <artifactId>ofi4j-harness</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
