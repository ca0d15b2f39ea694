package io.amqprelay.e2e;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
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
        .layer("config")
        .definedBy("io.amqprelay.config..")
        .whereLayer("commands")
        .mayNotBeAccessedByAnyLayer()
        .whereLayer("http")
        .mayOnlyBeAccessedByLayers("commands")
        .whereLayer("gateways")
        .mayOnlyBeAccessedByLayers("commands", "http")
        .whereLayer("relay")
        .mayOnlyBeAccessedByLayers("commands", "http", "gateways")
        .ensureAllClassesAreContainedInArchitecture()
        .check(PRODUCT);
  }

  @Test
  void ektorpStaysInOnePackage() {
    noClasses()
        .that()
        .resideOutsideOfPackage("io.amqprelay.relay.couch")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("org.ektorp..")
        .check(PRODUCT);
  }
}
