package consumer;

import org.ofi4j.conformance.runner.ConformanceSuite;

class SoftRulesTest extends ConformanceSuite {
    SoftRulesTest() {
        super("soft:efa-direct", "MSG-1", "RMA-1", "ABORT-3", "SRX", "WAIT-3");
    }
}
