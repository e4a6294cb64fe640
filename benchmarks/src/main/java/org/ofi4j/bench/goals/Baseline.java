package org.ofi4j.bench.goals;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import org.jspecify.annotations.Nullable;
import org.ofi4j.bench.peers.PeerProgram;

/** What a figure is compared with: a peer's program, or for a messenger the polling API. */
record Baseline(String id, String title, @Nullable String whyUnavailable) {
    static final Baseline POLLING = new Baseline("polling", "the polling API", null);

    static Baseline of(PeerProgram peer) {
        return new Baseline(peer.id, peer.title, peer.whyUnavailable().orElse(null));
    }

    /** Its part of a benchmark's JSON row; a missing node if it did not run. */
    JsonNode in(JsonNode row) {
        for (JsonNode each : row.path("versus")) {
            if (each.path("peer").asText().equals(id)) {
                return each;
            }
        }
        return MissingNode.getInstance();
    }
}
