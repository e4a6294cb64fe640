package consumer;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.ofi4j.junit.FabricTest;
import org.ofi4j.junit.Node;

/** The rules' module brings the JUnit extension along. */
class FabricTestBesideRulesTest {
    @FabricTest
    void nodesKnowEachOther(Node a, Node b) {
        assertEquals(b.endpoint().address(), a.peer().address());
    }
}
