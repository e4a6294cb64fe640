package org.ofi4j.cli.soak;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The clients of one process, and what is done to it before it is killed.
 *
 * @param first the number of its first client, counted from 0
 * @param end the number after its last
 * @param stop how long it is stopped, or zero
 * @param continues whether it runs again between the stop and the kill
 */
record ClientBatch(String target, int first, int end, Duration stop, boolean continues) {
    private static final int MAX_CLIENTS = 100;
    private static final int MIN_STOP_MILLIS = 1100;
    private static final int MAX_STOP_MILLIS = 2000;
    /** Longer than a device's default timeout. */
    private static final Duration LONG_STOP = Duration.ofSeconds(12);

    private static final int BATCHES_PER_LONG_STOP = 32;

    /** Splits the clients from {@code first} to before {@code end}, and appends them to the batches so far. */
    static void plan(List<ClientBatch> batches, String server, int first, int end, SplittableRandom random) {
        List<String> targets = clientTargets(server);
        int count = (end - first + MAX_CLIENTS - 1) / MAX_CLIENTS;
        for (int i = 0; i < count; i++) {
            int index = batches.size();
            Duration stop = index % 2 == 0
                    ? Duration.ZERO
                    : Duration.ofMillis(random.nextInt(MIN_STOP_MILLIS, MAX_STOP_MILLIS));
            // The first falls within the first tenth of a full run, so that both measurements follow one.
            boolean longStop = index % BATCHES_PER_LONG_STOP == 5;
            batches.add(new ClientBatch(
                    targets.get(index % targets.size()),
                    first + (int) ((long) (end - first) * i / count),
                    first + (int) ((long) (end - first) * (i + 1) / count),
                    longStop ? LONG_STOP : stop,
                    index % 4 == 1));
        }
    }

    /** The targets that the batches take in turn. */
    static List<String> clientTargets(String server) {
        List<String> targets = new ArrayList<>(List.of(server));
        if (server.startsWith("soft:")) {
            // All of a process's soft: domains share one device, where each java: domain is a device of its own.
            String java = Stream.of(server.replaceFirst("soft:", "java:").split(","))
                    .filter(part -> !part.contains("=") || part.matches("\\s*(bind|rdma|reorder|timeout)\\s*=.*"))
                    .collect(Collectors.joining(","));
            targets.addAll(List.of(java, java));
        } else if (server.startsWith("java:") && !server.matches(".*,\\s*link\\s*=.*")) {
            targets.addAll(List.of(server + ",link=tcp", server));
        }
        return targets;
    }

    int clients() {
        return end - first;
    }
}
