<?xml version="1.0" encoding="UTF-8"?>
<!-- A project with a gRPC service. scripts/grpc_project_test.sh builds it outside the checkout. -->
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <groupId>consumer</groupId>
  <artifactId>greeter</artifactId>
  <version>1</version>

  <properties>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <maven.compiler.release>17</maven.compiler.release>
    <platform>linux-x86_64</platform>
  </properties>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>org.ofi4j</groupId>
        <artifactId>ofi4j-bom</artifactId>
        <version>0.1.0-SNAPSHOT</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <dependencies>
    <dependency>
      <groupId>io.grpc</groupId>
      <artifactId>grpc-netty</artifactId>
      <version>1.85.1</version>
    </dependency>
    <dependency>
      <groupId>io.grpc</groupId>
      <artifactId>grpc-stub</artifactId>
      <version>1.85.1</version>
    </dependency>
    <dependency>
      <groupId>org.ofi4j</groupId>
      <artifactId>ofi4j-netty</artifactId>
    </dependency>
    <dependency>
      <groupId>org.ofi4j</groupId>
      <artifactId>ofi4j-java-provider</artifactId>
    </dependency>
    <dependency>
      <groupId>org.ofi4j</groupId>
      <artifactId>ofi4j-jni-bridge</artifactId>
    </dependency>
    <dependency>
      <groupId>org.ofi4j</groupId>
      <artifactId>ofi4j-jni-bridge</artifactId>
      <classifier>${platform}</classifier>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-resources-plugin</artifactId>
        <version>3.3.1</version>
      </plugin>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <version>3.14.0</version>
      </plugin>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <version>3.8.1</version>
      </plugin>
    </plugins>
  </build>
</project>
