package consumer;

import org.ofi4j.conformance.runner.ConformanceSuite;

class JavaRulesTest extends ConformanceSuite {
    JavaRulesTest() {
        super("java:efa", "MSG-1", "RMA-1", "ABORT-3", "SRX", "WAIT-3");
    }
}
