<!-- The S3 server that the tests start. Maven only resolves its jars. -->
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>intake</groupId>
  <artifactId>test-s3proxy</artifactId>
  <version>1</version>
  <dependencies>
    <dependency>
      <groupId>org.gaul</groupId>
      <artifactId>s3proxy</artifactId>
      <version>2.6.0</version>
    </dependency>
  </dependencies>
</project>
