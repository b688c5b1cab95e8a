<!-- The broker that the tests start. Maven only resolves its jars. -->
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>intake</groupId>
  <artifactId>test-kafka</artifactId>
  <version>1</version>
  <dependencies>
    <dependency>
      <groupId>org.apache.kafka</groupId>
      <artifactId>kafka_2.13</artifactId>
      <version>4.1.1</version>
    </dependency>
  </dependencies>
</project>
