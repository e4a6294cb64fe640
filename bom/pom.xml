<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <!-- It has no parent, so that importing it does not choose a user's versions of Netty and JUnit. -->
  <groupId>org.ofi4j</groupId>
  <artifactId>ofi4j-bom</artifactId>
  <version>0.1.0-SNAPSHOT</version>
  <packaging>pom</packaging>
  <description>The versions of ofi4j's packages</description>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>org.ofi4j</groupId>
        <artifactId>ofi4j-api</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>org.ofi4j</groupId>
        <artifactId>ofi4j-java-provider</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>org.ofi4j</groupId>
        <artifactId>ofi4j-jni-bridge</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>org.ofi4j</groupId>
        <artifactId>ofi4j-jni-bridge</artifactId>
        <version>${project.version}</version>
        <classifier>linux-x86_64</classifier>
      </dependency>
      <dependency>
        <groupId>org.ofi4j</groupId>
        <artifactId>ofi4j-jni-bridge</artifactId>
        <version>${project.version}</version>
        <classifier>linux-aarch64</classifier>
      </dependency>
      <dependency>
        <groupId>org.ofi4j</groupId>
        <artifactId>ofi4j-streams</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>org.ofi4j</groupId>
        <artifactId>ofi4j-netty</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>org.ofi4j</groupId>
        <artifactId>ofi4j-junit</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>org.ofi4j</groupId>
        <artifactId>ofi4j-conformance</artifactId>
        <version>${project.version}</version>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <build>
    <plugins>
      <!-- So that "mvn spotless:apply" at the top finds the plugin here too. -->
      <plugin>
        <groupId>com.diffplug.spotless</groupId>
        <artifactId>spotless-maven-plugin</artifactId>
        <version>3.11.0</version>
      </plugin>
    </plugins>
  </build>
</project>
