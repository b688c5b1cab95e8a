<!-- The PDF/A validator that the tests run. Maven only resolves its jars. -->
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>intake</groupId>
  <artifactId>test-verapdf</artifactId>
  <version>1</version>
  <dependencies>
    <dependency>
      <groupId>org.verapdf.apps</groupId>
      <artifactId>greenfield-apps</artifactId>
      <version>1.28.2</version>
    </dependency>
  </dependencies>
</project>
