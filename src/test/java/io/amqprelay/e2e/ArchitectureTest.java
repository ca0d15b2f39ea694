package io.amqprelay.e2e;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;

import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
  @Test
  void modulesDependOneWayAndEktorpStaysInOnePackage() {
    var product =
        new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages("io.amqprelay");

    layeredArchitecture()
        .consideringOnlyDependenciesInLayers()
        .layer("commands")
        .definedBy("io.amqprelay.commands..")
        .optionalLayer("gateways")
        .definedBy("io.amqprelay.gateways..")
        .layer("relay")
        .definedBy("io.amqprelay.relay..")
        .layer("config")
        .definedBy("io.amqprelay.config..")
        .whereLayer("commands")
        .mayNotBeAccessedByAnyLayer()
        .whereLayer("gateways")
        .mayOnlyBeAccessedByLayers("commands")
        .whereLayer("relay")
        .mayOnlyBeAccessedByLayers("commands", "gateways")
        .ensureAllClassesAreContainedInArchitecture()
        .check(product);
    noClasses()
        .that()
        .resideOutsideOfPackage("io.amqprelay.relay.couch")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("org.ektorp..")
        .check(product);
  }
}
