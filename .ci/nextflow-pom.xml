<?xml version="1.0" encoding="UTF-8"?>
<!-- The newest stable Nextflow on Maven Central, for the tests. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>sliceweave</groupId>
  <artifactId>nextflow-for-tests</artifactId>
  <version>0</version>
  <dependencies>
    <dependency>
      <groupId>io.nextflow</groupId>
      <artifactId>nextflow</artifactId>
      <version>25.04.4</version>
      <exclusions>
        <!-- It is not on Maven Central, and no test needs it. -->
        <exclusion>
          <groupId>io.seqera</groupId>
          <artifactId>lib-trace</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <!-- The parser of the strict syntax is there in this version alone. -->
    <dependency>
      <groupId>io.nextflow</groupId>
      <artifactId>nf-lang</artifactId>
      <version>25.04.0</version>
    </dependency>
  </dependencies>
</project>
