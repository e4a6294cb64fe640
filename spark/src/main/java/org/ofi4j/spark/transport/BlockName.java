package org.ofi4j.spark.transport;

/**
 * The output of one map task for a range of reducers. It is all numbers, so no request can spell a path. Threads: it is
 * immutable.
 *
 * @param endReduceId the first reducer after the range
 */
public record BlockName(int shuffleId, long mapId, int startReduceId, int endReduceId) {
    static final int BYTES = 20;

    boolean isWellFormed() {
        return shuffleId >= 0 && mapId >= 0 && startReduceId >= 0 && endReduceId > startReduceId;
    }

    @Override
    public String toString() {
        return "shuffle_" + shuffleId + "_" + mapId + "_" + startReduceId
                + (endReduceId == startReduceId + 1 ? "" : "_" + endReduceId);
    }
}
