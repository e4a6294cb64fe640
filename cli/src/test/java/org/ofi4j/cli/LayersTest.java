package org.ofi4j.cli;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import com.tngtech.archunit.library.dependencies.SliceAssignment;
import com.tngtech.archunit.library.dependencies.SliceIdentifier;
import java.util.Arrays;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.ofi4j.FabricException;
import org.ofi4j.Peer;

/** Holds each package to what its package-info says it may call. This module is the one that sees all the others. */
class LayersTest {
    private static final String API = "org.ofi4j";
    private static final Set<String> HANDLES = Set.of(("Acceptor Address Bootstrap Completion CompletionListener"
                    + " CompletionQueue Counter Domain Endpoint EndpointOptions Message Messenger Operation"
                    + " OutstandingOperation Peer Region RemoteRegion StandInDeviceMemory")
            .split(" "));
    private static final JavaClasses ALL = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .withImportOption(location -> !location.contains("/org/ofi4j/shaded/"))
            .importPackages(API);

    /** Every layer may call itself and the API. Two dots take in the packages below. */
    @ParameterizedTest(name = "{0} calls only {1}")
    @CsvSource({
        "internal,             internal",
        "spi,                  internal",
        "internal.memory,      internal spi",
        "internal.bootstrap,   internal",
        "internal.core,        internal spi internal.guard internal.memory",
        "internal.diagnostics, internal spi internal.core",
        "internal.messenger,   internal spi internal.core internal.memory",
        "internal.placement,   internal spi",
        "group,                internal spi",
        "emulation..,         spi internal internal.memory internal.placement",
        "emulation.link..,    spi internal",
        "emulation.device,    spi internal emulation.link",
        "emulation.fabric,    spi emulation.link emulation.device",
        "emulation.direct,    spi emulation.link emulation.device emulation.fabric",
        "emulation.rdm,       spi internal emulation.link emulation.device emulation.fabric",
        "sim,                 spi internal internal.guard emulation..",
        "junit,               spi",
        "streams,             streams.internal",
        "streams.internal,    streams.internal",
        "netty,               streams.internal",
        "internal.guard,      spi",
        "bridge..,            spi internal internal.guard internal.placement",
        "conformance..,       group spi harness",
        "conformance.rules,   group spi conformance.fixture conformance.remote",
        "conformance.fixture, group spi conformance.remote",
        "conformance.remote,  spi harness",
        "conformance.report,  conformance.report",
        "conformance.diff,    spi harness conformance.runner",
        "bench..,             group spi harness",
        "bench.report,        bench.report",
        "bench.runner,        spi harness bench.report",
        "bench.peers,         harness bench.report bench.runner",
        "bench.workload,      bench.report bench.runner bench.peers",
        "bench.abort,         bench.report bench.runner bench.workload",
        "bench.transfer,      group bench.report bench.runner",
        "bench.growth,        bench.report bench.runner",
        "bench.goals,         harness bench.report bench.runner bench.peers",
        "cli..,               harness bench conformance.runner conformance.diff"
    })
    void aLayerCallsOnlyThoseBelowIt(String layer, String below) {
        String[] allowed = packages(layer + " " + below);
        noClasses()
                .that()
                .resideInAPackage(API + "." + layer)
                .should()
                .dependOnClassesThat(resideInAPackage(API + ".*..")
                        .and(DescribedPredicate.not(resideInAPackage(API + ".shaded..")))
                        .and(DescribedPredicate.not(resideInAnyPackage(allowed))))
                .check(ALL);
    }

    private static String[] packages(String layers) {
        return Arrays.stream(layers.split(" ")).map(name -> API + "." + name).toArray(String[]::new);
    }

    /**
     * The package {@code org.ofi4j} has two layers. Its values lie below the SPI, and its handles above the machinery.
     * One released method, {@link FabricException#peer()}, leads from the first to the second.
     */
    @Test
    void noPackagesFormACycle() {
        SliceAssignment layers = new SliceAssignment() {
            @Override
            public SliceIdentifier getIdentifierOf(JavaClass type) {
                String name = type.getName();
                if (!name.startsWith(API + ".") || name.startsWith(API + ".shaded.")) {
                    return SliceIdentifier.ignore();
                }
                String outermost = name.substring(API.length() + 1).replaceFirst("\\$.*", "");
                return SliceIdentifier.of(HANDLES.contains(outermost) ? "handles" : type.getPackageName());
            }

            @Override
            public String getDescription() {
                return "packages, with the public handles apart";
            }
        };
        slices().assignedFrom(layers)
                .should()
                .beFreeOfCycles()
                .ignoreDependency(FabricException.class, Peer.class)
                .check(ALL);
    }

    @Test
    void theApisPackageHoldsOnlyPublicTypes() {
        classes()
                .that()
                .resideInAPackage(API)
                .and()
                .areTopLevelClasses()
                .and()
                .doNotHaveSimpleName("package-info")
                .should()
                .bePublic()
                .check(ALL);
    }

    @Test
    void theApiNeedsOnlyTheJdk() {
        classes()
                .that()
                .resideInAnyPackage(API, API + ".group", API + ".spi", API + ".internal..")
                .should()
                .onlyDependOnClassesThat()
                .resideInAnyPackage(
                        API,
                        API + ".group",
                        API + ".spi",
                        API + ".internal..",
                        "java..",
                        "javax.management..",
                        "jdk.jfr..",
                        "org.jspecify..")
                .check(ALL);
    }

    @Test
    void theHarnessNeedsOnlyTheJdk() {
        classes()
                .that()
                .resideInAPackage(API + ".harness")
                .should()
                .onlyDependOnClassesThat()
                .resideInAnyPackage(API + ".harness", "java..", "org.jspecify..")
                .check(ALL);
    }

    @ParameterizedTest(name = "only {1} calls {0}")
    @CsvSource({"..io.netty.., emulation.link.. netty", "org.bytedeco.., bridge.."})
    void aLibraryStaysInItsLayer(String library, String layers) {
        noClasses()
                .that()
                .resideOutsideOfPackages(packages(layers))
                .should()
                .dependOnClassesThat()
                .resideInAPackage(library)
                .check(ALL);
    }

    @Test
    void nothingAboveTheLinkReadsAClockOrStartsAThread() {
        noClasses()
                .that()
                .resideInAnyPackage("..emulation.device", "..emulation.fabric", "..emulation.direct", "..emulation.rdm")
                .should()
                .callMethod(System.class, "nanoTime")
                .orShould()
                .callMethod(System.class, "currentTimeMillis")
                .orShould()
                .callMethod(Thread.class, "start")
                .orShould()
                .callMethod(Thread.class, "sleep", long.class)
                .orShould()
                .dependOnClassesThat()
                .belongToAnyOf(LockSupport.class)
                .check(ALL);
    }
}
