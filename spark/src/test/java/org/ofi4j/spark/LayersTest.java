package org.ofi4j.spark;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The command's own test of the layers cannot see this module, which an ordinary build leaves out. */
class LayersTest {
    private static final JavaClasses ALL = new ClassFileImporter().importPath("target/classes");

    @ParameterizedTest(name = "{0} calls only the API and {1}")
    @CsvSource({
        "org.ofi4j.spark.transport, org.ofi4j.spark.transport",
        "org.ofi4j.spark,           org.ofi4j.spark.. org.apache.spark.. scala.. org.slf4j com.codahale.metrics"
    })
    void aPackageCallsOnlyWhatItSays(String layer, String others) {
        String allowed = others + " org.ofi4j io.netty.buffer io.netty.util java.. org.jspecify..";
        classes()
                .that()
                .resideInAPackage(layer)
                .should()
                .onlyDependOnClassesThat()
                .resideInAnyPackage(allowed.split(" "))
                .check(ALL);
    }
}
