<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>org.ofi4j</groupId>
    <artifactId>ofi4j-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>
  <artifactId>ofi4j-netty</artifactId>
  <description>Netty's socket channels over ofi4j's streams</description>

  <dependencies>
    <dependency>
      <groupId>org.ofi4j</groupId>
      <artifactId>ofi4j-streams</artifactId>
    </dependency>
    <!-- The program brings its own Netty, 4.1 or 4.2. -->
    <dependency>
      <groupId>io.netty</groupId>
      <artifactId>netty-transport</artifactId>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>io.netty</groupId>
      <artifactId>netty-buffer</artifactId>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>io.netty</groupId>
      <artifactId>netty-common</artifactId>
      <scope>provided</scope>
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
      <artifactId>ofi4j-harness</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
