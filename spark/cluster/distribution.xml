<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <!-- It has no parent, so that Spark gets its own versions of Netty and Jackson. scripts/spark.sh sets the rest. -->
  <groupId>org.ofi4j</groupId>
  <artifactId>ofi4j-spark-distribution</artifactId>
  <version>0</version>
  <packaging>pom</packaging>
  <description>The jars of one release of Spark</description>

  <dependencies>
    <dependency>
      <groupId>org.apache.spark</groupId>
      <artifactId>spark-sql_${cluster.scala}</artifactId>
      <version>${cluster.spark}</version>
    </dependency>
  </dependencies>
</project>
