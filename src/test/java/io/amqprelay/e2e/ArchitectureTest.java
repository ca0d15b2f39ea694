package io.amqprelay.e2e;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideOutsideOfPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import io.amqprelay.client.couch.CouchClient;
import io.amqprelay.client.couch.Database;
import io.amqprelay.client.couch.DatabaseQueries;
import io.amqprelay.harness.Checkout;
import io.amqprelay.relay.Installation;
import java.io.IOException;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
  private static final JavaClasses PRODUCT =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages("io.amqprelay");

  @Test
  void modulesDependOneWay() {
    layeredArchitecture()
        .consideringOnlyDependenciesInLayers()
        .layer("commands")
        .definedBy("io.amqprelay.commands..")
        .layer("http")
        .definedBy("io.amqprelay.http..")
        .layer("gateways")
        .definedBy("io.amqprelay.gateways..")
        .layer("relay")
        .definedBy("io.amqprelay.relay..")
        .layer("store")
        .definedBy("io.amqprelay.store..")
        .layer("client")
        .definedBy("io.amqprelay.client..")
        .layer("config")
        .definedBy("io.amqprelay.config..")
        .layer("message")
        .definedBy("io.amqprelay.message..")
        .whereLayer("commands")
        .mayNotBeAccessedByAnyLayer()
        .whereLayer("http")
        .mayOnlyBeAccessedByLayers("commands")
        .whereLayer("gateways")
        .mayOnlyBeAccessedByLayers("commands", "http")
        .whereLayer("relay")
        .mayOnlyBeAccessedByLayers("commands", "http", "gateways")
        .whereLayer("store")
        .mayOnlyBeAccessedByLayers("commands", "http", "gateways", "relay")
        .whereLayer("client")
        .mayOnlyBeAccessedByLayers("commands", "http", "gateways", "relay", "store")
        .whereLayer("config")
        .mayOnlyBeAccessedByLayers("commands", "http", "gateways", "relay", "store", "client")
        .ensureAllClassesAreContainedInArchitecture()
        .check(PRODUCT);
  }

  @Test
  void theCommandLineAndHttpSeeNoDatabase() {
    noClasses()
        .that()
        .resideInAnyPackage("io.amqprelay.commands..", "io.amqprelay.http..")
        .should()
        .dependOnClassesThat()
        .belongToAnyOf(CouchClient.class, Database.class, DatabaseQueries.class)
        .orShould()
        .callMethod(Installation.class, "couch")
        .orShould()
        .callMethod(Installation.class, "configDb")
        .check(PRODUCT);
  }

  @Test
  void theStoresPartsArePrivateToIt() {
    noClasses()
        .that()
        .resideOutsideOfPackage("io.amqprelay.store..")
        .should()
        .dependOnClassesThat(
            resideInAPackage("io.amqprelay.store.*")
                .and(resideOutsideOfPackage("io.amqprelay.store.open")))
        .check(PRODUCT);
    noClasses()
        .that()
        .resideOutsideOfPackages("io.amqprelay.store..", "io.amqprelay.relay..")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("io.amqprelay.store.open")
        .check(PRODUCT);
  }

  @Test
  void theStoreKnowsNoAmqpConnection() {
    noClasses()
        .that()
        .resideInAnyPackage("io.amqprelay.store..", "io.amqprelay.client..")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("com.rabbitmq..")
        .check(PRODUCT);
  }

  @Test
  void theStoreTakesItsTimeFromItsClock() {
    noClasses()
        .that()
        .resideInAPackage("io.amqprelay.store..")
        .should()
        .callMethod(Instant.class, "now")
        .orShould()
        .callMethod(System.class, "currentTimeMillis")
        .check(PRODUCT);
  }

  @Test
  void ektorpStaysInOnePackage() {
    noClasses()
        .that()
        .resideOutsideOfPackage("io.amqprelay.client.couch")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("org.ektorp..")
        .check(PRODUCT);
  }

  @Test
  void packagesFormNoCycle() {
    slices().matching("io.amqprelay.(**)").should().beFreeOfCycles().check(PRODUCT);
  }

  /**
   * By source file, since the other modules' tests and the benchmark are not on this class path.
   */
  @Test
  void eachTopLevelClassNameIsUsedOnce() throws IOException {
    var byName = sourceFiles().stream().collect(groupingBy(file -> file.getFileName().toString()));
    byName.remove("package-info.java");

    assertThat(byName).containsKeys("ArchitectureTest.java", "Gateway.java", "Bench.java");
    assertThat(byName.values().stream().filter(files -> files.size() > 1)).isEmpty();
  }

  private static List<Path> sourceFiles() throws IOException {
    Path root = Checkout.root();
    List<Path> sources = new ArrayList<>();
    Files.walkFileTree(
        root,
        new SimpleFileVisitor<>() {
          @Override
          public FileVisitResult preVisitDirectory(Path folder, BasicFileAttributes attributes) {
            String name = root.relativize(folder).getFileName().toString();
            return name.startsWith(".") || name.equals("target")
                ? FileVisitResult.SKIP_SUBTREE
                : FileVisitResult.CONTINUE;
          }

          @Override
          public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) {
            if (file.toString().endsWith(".java")) {
              sources.add(root.relativize(file));
            }
            return FileVisitResult.CONTINUE;
          }
        });
    return sources;
  }
}
