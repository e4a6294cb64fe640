<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>org.ofi4j</groupId>
    <artifactId>ofi4j-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>
  <artifactId>ofi4j-java-provider</artifactId>
  <description>EFA emulated in Java</description>

  <properties>
    <!-- The simulations run long, and the rings' memory ordering is only put to the test by optimised code. -->
    <ofi4j.test.jitLevel>4</ofi4j.test.jitLevel>
    <forkCount>2</forkCount>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.ofi4j</groupId>
      <artifactId>ofi4j-api</artifactId>
    </dependency>
    <dependency>
      <groupId>org.agrona</groupId>
      <artifactId>agrona</artifactId>
    </dependency>
    <dependency>
      <groupId>io.netty</groupId>
      <artifactId>netty-transport</artifactId>
    </dependency>
    <dependency>
      <groupId>io.netty</groupId>
      <artifactId>netty-transport-classes-epoll</artifactId>
    </dependency>
    <dependency>
      <groupId>io.netty</groupId>
      <artifactId>netty-transport-classes-io_uring</artifactId>
    </dependency>
    <dependency>
      <groupId>io.netty</groupId>
      <artifactId>netty-transport-native-epoll</artifactId>
      <classifier>linux-x86_64</classifier>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>io.netty</groupId>
      <artifactId>netty-transport-native-epoll</artifactId>
      <classifier>linux-aarch_64</classifier>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>io.netty</groupId>
      <artifactId>netty-transport-native-io_uring</artifactId>
      <classifier>linux-x86_64</classifier>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>io.netty</groupId>
      <artifactId>netty-transport-native-io_uring</artifactId>
      <classifier>linux-aarch_64</classifier>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>org.ofi4j</groupId>
      <artifactId>ofi4j-harness</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <!-- Otherwise the last build's shaded jar would pass for current, and be shaded again. -->
          <forceCreation>true</forceCreation>
        </configuration>
      </plugin>
      <plugin>
        <!-- The jar carries its own Netty and Agrona, so that it works beside any that its host has. -->
        <artifactId>maven-shade-plugin</artifactId>
        <version>3.6.2</version>
        <executions>
          <execution>
            <goals>
              <goal>shade</goal>
            </goals>
          </execution>
        </executions>
        <configuration>
          <artifactSet>
            <includes>
              <include>io.netty:*</include>
              <include>org.agrona:agrona</include>
            </includes>
          </artifactSet>
          <filters>
            <filter>
              <artifact>io.netty:*</artifact>
              <includes>
                <include>io/netty/**</include>
                <include>META-INF/native/*</include>
              </includes>
            </filter>
            <filter>
              <artifact>org.agrona:agrona</artifact>
              <includes>
                <include>org/agrona/**</include>
              </includes>
            </filter>
            <filter>
              <artifact>org.ofi4j:*</artifact>
              <excludes>
                <exclude>module-info.class</exclude>
              </excludes>
            </filter>
          </filters>
          <relocations>
            <relocation>
              <pattern>io.netty</pattern>
              <shadedPattern>org.ofi4j.shaded.io.netty</shadedPattern>
            </relocation>
            <relocation>
              <pattern>org.agrona</pattern>
              <shadedPattern>org.ofi4j.shaded.org.agrona</shadedPattern>
            </relocation>
            <!-- Netty puts its package's prefix before a library's name, and the library reads it from there. -->
            <relocation>
              <pattern>META-INF/native/libnetty_</pattern>
              <shadedPattern>META-INF/native/liborg_ofi4j_shaded_netty_</shadedPattern>
              <rawString>true</rawString>
            </relocation>
          </relocations>
          <transformers>
            <!-- The plugin drops a module's declaration. This one is the compiler's, which lists no packages. -->
            <transformer implementation="org.apache.maven.plugins.shade.resource.IncludeResourceTransformer">
              <resource>module-info.class</resource>
              <file>${project.build.outputDirectory}/module-info.class</file>
            </transformer>
          </transformers>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
