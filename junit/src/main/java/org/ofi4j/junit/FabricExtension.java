package org.ofi4j.junit;

import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.Extension;
import org.junit.jupiter.api.extension.ExtensionConfigurationException;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.TestTemplateInvocationContext;
import org.junit.jupiter.api.extension.TestTemplateInvocationContextProvider;
import org.junit.platform.commons.support.AnnotationSupport;
import org.ofi4j.spi.Target;

/** Turns a {@link FabricTest} into its runs. */
final class FabricExtension implements TestTemplateInvocationContextProvider {
    private static final Set<String> SEEDED = Set.of("sim", "java", "soft");
    private static final Set<String> PROFILED = Set.of("sim", "java");

    @Override
    public boolean supportsTestTemplate(ExtensionContext context) {
        return AnnotationSupport.isAnnotated(context.getTestMethod(), FabricTest.class);
    }

    @Override
    public Stream<TestTemplateInvocationContext> provideTestTemplateInvocationContexts(ExtensionContext context) {
        FabricTest test = AnnotationSupport.findAnnotation(context.getTestMethod(), FabricTest.class)
                .orElseThrow();
        if (test.seeds() < 1 || test.on().length == 0 || test.profiles().length == 0) {
            throw new ExtensionConfigurationException(
                    "@FabricTest needs at least one target, one profile and one seed");
        }
        List<String> seeds =
                IntStream.range(0, test.seeds()).mapToObj(Integer::toString).toList();
        Stream<String> targets = context.getConfigurationParameter(FabricTest.ONLY)
                .map(Stream::of)
                .orElseGet(() -> Stream.of(test.on())
                        .flatMap(target -> vary(target, PROFILED, "profile", List.of(test.profiles())))
                        .flatMap(target -> vary(target, SEEDED, "seed", seeds)));
        return targets.map(target -> new Invocation(target, test.unsafeAtomics()));
    }

    /** A target with each value of a key, unless its provider lacks that key or the target sets it. */
    private static Stream<String> vary(String target, Set<String> providers, String key, List<String> values) {
        Target parsed = Target.parse(target);
        return providers.contains(parsed.provider()) && parsed.value(key, "").isEmpty()
                ? values.stream().map(value -> target + "," + key + "=" + value)
                : Stream.of(target);
    }

    private record Invocation(String target, boolean unsafeAtomics) implements TestTemplateInvocationContext {
        @Override
        public String getDisplayName(int index) {
            return target;
        }

        @Override
        public List<Extension> getAdditionalExtensions() {
            return List.of(new FabricLifecycle(new Fabric(target, unsafeAtomics)));
        }
    }
}
