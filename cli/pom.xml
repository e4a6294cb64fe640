<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>org.ofi4j</groupId>
    <artifactId>ofi4j-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>
  <artifactId>ofi4j-cli</artifactId>
  <description>The ofi4j command</description>

  <dependencies>
    <dependency>
      <groupId>org.ofi4j</groupId>
      <artifactId>ofi4j-conformance</artifactId>
    </dependency>
    <dependency>
      <groupId>org.ofi4j</groupId>
      <artifactId>ofi4j-benchmarks</artifactId>
    </dependency>
    <dependency>
      <groupId>org.ofi4j</groupId>
      <artifactId>ofi4j-java-provider</artifactId>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>org.ofi4j</groupId>
      <artifactId>ofi4j-jni-bridge</artifactId>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>org.ofi4j</groupId>
      <artifactId>ofi4j-netty</artifactId>
      <scope>runtime</scope>
    </dependency>
    <!-- "./ofi4j classpath" is enough to run the examples, and NettyServer has an event loop of its own. -->
    <dependency>
      <groupId>io.netty</groupId>
      <artifactId>netty-transport</artifactId>
      <scope>runtime</scope>
    </dependency>
    <!-- The rules need these at run time, where the parent's test scope would leave them out. -->
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter</artifactId>
    </dependency>
    <dependency>
      <groupId>org.assertj</groupId>
      <artifactId>assertj-core</artifactId>
    </dependency>
    <dependency>
      <groupId>com.tngtech.archunit</groupId>
      <artifactId>archunit</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <!-- The launcher reads this class path. -->
        <artifactId>maven-dependency-plugin</artifactId>
        <executions>
          <execution>
            <phase>package</phase>
            <goals>
              <goal>build-classpath</goal>
            </goals>
            <configuration>
              <includeScope>runtime</includeScope>
              <!-- The Java provider's jar has its own, but within one build Maven goes by its pom in the source. -->
              <excludeArtifactIds>agrona,netty-transport-classes-epoll,netty-transport-classes-io_uring,netty-transport-native-epoll,netty-transport-native-io_uring,netty-transport-native-unix-common</excludeArtifactIds>
              <outputFile>${project.build.directory}/classpath.txt</outputFile>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
