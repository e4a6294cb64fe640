package consumer;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.ofi4j.junit.FabricTest;
import org.ofi4j.junit.Node;

class FabricTestAloneTest {
    @FabricTest
    void nodesKnowEachOther(Node a, Node b) {
        assertEquals(b.endpoint().address(), a.peer().address());
    }

    @Test
    void theExtensionBringsNeitherTheSuiteNorItsLibraries() {
        for (String name : List.of(
                "org.ofi4j.conformance.runner.ConformanceSuite",
                "org.ofi4j.harness.ChildProcess",
                "picocli.CommandLine",
                "com.fasterxml.jackson.databind.ObjectMapper",
                "org.assertj.core.api.Assertions")) {
            assertThrows(ClassNotFoundException.class, () -> Class.forName(name), name);
        }
    }
}
