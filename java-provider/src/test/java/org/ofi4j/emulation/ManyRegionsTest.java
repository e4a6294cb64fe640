package org.ofi4j.emulation;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.logging.Logger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.ofi4j.Domain;
import org.ofi4j.Region;

@Timeout(120)
class ManyRegionsTest {
    @Test
    void aDomainKnowsItsOpenRegionsInOrderWhicheverClose() {
        List<Region> open = new ArrayList<>();
        try (Domain domain = Domain.open("java:efa")) {
            for (int size = 1; size <= 50; size++) {
                open.add(domain.allocate(size));
            }
            List<Region> closing = new ArrayList<>(open);
            Collections.shuffle(closing, new Random(1));
            for (Region region : closing.subList(0, 40)) {
                region.close();
                region.close();
                open.remove(region);
                assertThat(domain.unclosed())
                        .isEqualTo(open.stream().map(left -> "a " + left).toList());
            }
        }
        assertThat(open).hasSize(10).allMatch(Region::isReleased);
    }

    @Test
    void aDroppedDomainNamesOnlyTheRegionsThatWereOpen() throws InterruptedException {
        BlockingQueue<String> reports = new LinkedBlockingQueue<>();
        Logger log = Logger.getLogger("org.ofi4j");
        log.setFilter(line -> !(line.getMessage().contains("dropThreeRegions") && reports.add(line.getMessage())));
        try {
            dropThreeRegions();
            String report = null;
            while (report == null) {
                System.gc();
                report = reports.poll(100, TimeUnit.MILLISECONDS);
            }
            assertThat(report.lines().skip(1)).containsExactly("  a region of 1 bytes", "  a region of 3 bytes");
        } finally {
            log.setFilter(null);
        }
    }

    private static void dropThreeRegions() {
        Domain domain = Domain.open("java:efa");
        domain.allocate(1).export();
        Region closed = domain.allocate(2);
        closed.export();
        domain.allocate(3);
        closed.close();
    }
}
