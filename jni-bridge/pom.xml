<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>org.ofi4j</groupId>
    <artifactId>ofi4j-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>
  <artifactId>ofi4j-jni-bridge</artifactId>
  <description>The bridge to libfabric</description>

  <dependencies>
    <dependency>
      <groupId>org.ofi4j</groupId>
      <artifactId>ofi4j-api</artifactId>
    </dependency>
    <dependency>
      <groupId>org.bytedeco</groupId>
      <artifactId>javacpp</artifactId>
    </dependency>
    <dependency>
      <groupId>org.ofi4j</groupId>
      <artifactId>ofi4j-harness</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <!-- JavaCPP only writes the JNI sources, so Maven needs no C compiler. native/shim compiles them. -->
      <plugin>
        <groupId>org.bytedeco</groupId>
        <artifactId>javacpp</artifactId>
        <version>${javacpp.version}</version>
        <executions>
          <execution>
            <phase>process-classes</phase>
            <goals>
              <goal>build</goal>
            </goals>
            <configuration>
              <classPath>${project.build.outputDirectory}</classPath>
              <classOrPackageName>org.ofi4j.bridge.Shim</classOrPackageName>
              <outputDirectory>${project.build.directory}/jni</outputDirectory>
              <compile>false</compile>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <!-- The soft device's settings hold for a whole process. -->
          <reuseForks>false</reuseForks>
          <forkCount>2</forkCount>
        </configuration>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <!-- scripts/packages.sh gathers the libraries of each processor that it could build for. -->
    <profile>
      <id>packages</id>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-jar-plugin</artifactId>
            <executions>
              <execution>
                <id>linux-x86_64</id>
                <goals>
                  <goal>jar</goal>
                </goals>
                <configuration>
                  <classifier>linux-x86_64</classifier>
                  <classesDirectory>${ofi4j.root}/build/packages/linux-x86_64</classesDirectory>
                  <skipIfEmpty>true</skipIfEmpty>
                  <archive>
                    <manifestEntries>
                      <Automatic-Module-Name>org.ofi4j.bridge.linux.x86_64</Automatic-Module-Name>
                    </manifestEntries>
                  </archive>
                </configuration>
              </execution>
              <execution>
                <id>linux-aarch64</id>
                <goals>
                  <goal>jar</goal>
                </goals>
                <configuration>
                  <classifier>linux-aarch64</classifier>
                  <classesDirectory>${ofi4j.root}/build/packages/linux-aarch64</classesDirectory>
                  <skipIfEmpty>true</skipIfEmpty>
                  <archive>
                    <manifestEntries>
                      <Automatic-Module-Name>org.ofi4j.bridge.linux.aarch64</Automatic-Module-Name>
                    </manifestEntries>
                  </archive>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
