package org.ofi4j.stress.limits;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HexFormat;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicLong;
import org.ofi4j.Address;
import org.ofi4j.Completion;
import org.ofi4j.CompletionListener;
import org.ofi4j.CompletionQueue;
import org.ofi4j.Domain;
import org.ofi4j.DomainOptions;
import org.ofi4j.Endpoint;
import org.ofi4j.EndpointOptions;
import org.ofi4j.Feature;
import org.ofi4j.Operation;
import org.ofi4j.Peer;
import org.ofi4j.Region;
import org.ofi4j.harness.Daemons;
import org.ofi4j.harness.ParentProcess;
import org.ofi4j.stress.Needs;

/**
 * A process that posts sends, or receives, at a steady rate, and polls all the time. Its arguments are a target, the
 * rate, the sizes, and {@code receive}, {@code send} or {@code deliver}. It trades addresses, and then answers each
 * line of its input with a sample. An error, a wrong byte or a wrong order ends it.
 */
final class Paced implements CompletionListener {
    static final int DEPTH = 256;

    private static final int SHIFTS = 4093;
    private static final int LONGEST = 64 * 1024;

    private final int[] sizes;
    private final boolean receives;
    private final boolean ordered;
    private final CompletionQueue queue;
    private final Endpoint endpoint;
    private final Region pattern;
    private final Region inbox;
    private final BitSet busySlots = new BitSet();
    private final Operation operation = new Operation();
    private final AtomicLong ended = new AtomicLong();

    private Paced(Domain domain, int[] sizes, String role) {
        this.sizes = sizes;
        receives = role.equals("receive");
        ordered = domain.capabilities().has(Feature.ORDERED_SENDS);
        queue = domain.completionQueue();
        EndpointOptions options = new EndpointOptions().transmitDepth(DEPTH).receiveDepth(DEPTH);
        endpoint = domain.endpoint(queue, options.deliveryComplete(role.equals("deliver")));
        byte[] bytes = new byte[SHIFTS + LONGEST];
        new SplittableRandom(1).nextBytes(bytes);
        pattern = domain.allocate(bytes.length);
        pattern.put(0, bytes);
        inbox = domain.allocate((long) DEPTH * LONGEST);
    }

    public static void main(String[] arguments) throws IOException {
        Thread.setDefaultUncaughtExceptionHandler((thread, e) -> {
            e.printStackTrace(System.out);
            Runtime.getRuntime().halt(1);
        });
        int[] sizes = Arrays.stream(arguments[2].split(" "))
                .mapToInt(Integer::parseInt)
                .toArray();
        Paced paced = new Paced(Needs.openInChild(arguments[0], new DomainOptions()), sizes, arguments[3]);
        System.out.println(
                "address " + HexFormat.of().formatHex(paced.endpoint.address().toBytes()));
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        Peer peer = paced.endpoint.peer(Address.fromBytes(HexFormat.of().parseHex(input.readLine())));
        Daemons.start("traffic", () -> paced.run(peer, Integer.parseInt(arguments[1])));
        for (String line = input.readLine(); line != null; line = input.readLine()) {
            System.out.println(line.equals("count") ? "count " + paced.ended : "memory " + memory());
        }
        ParentProcess.exit(0);
    }

    /** Live heap, direct buffers and resident pages, in bytes. */
    private static String memory() throws IOException {
        System.gc();
        long heap = ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
        long direct = ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
                .mapToLong(BufferPoolMXBean::getMemoryUsed)
                .sum();
        String status = Files.readString(Path.of("/proc/self/status"));
        return heap + " " + direct + " " + 1024 * Long.parseLong(status.replaceAll("(?s).*VmRSS:\\s*(\\d+).*", "$1"));
    }

    /** A sender makes up for lost time and a receiver does not, so a busy machine only widens the gap. */
    private void run(Peer peer, int rate) {
        long start = System.nanoTime();
        long posted = 0;
        long forgone = 0;
        try {
            while (true) {
                long due = Duration.ofNanos(System.nanoTime() - start).toMillis() * rate / 1000;
                forgone = receives ? Math.max(forgone, due - posted - rate / 50) : 0;
                while (posted < due - forgone && post(peer, posted)) {
                    posted++;
                }
                queue.await(this, DEPTH, Duration.ofMillis(10));
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private boolean post(Peer peer, long number) {
        if (!receives) {
            return endpoint.tryPost(
                    operation.send(peer, pattern, number % SHIFTS, size(number)).data((int) number));
        }
        int slot = (int) (number % DEPTH);
        boolean accepted = !busySlots.get(slot) && endpoint.tryReceive(inbox, (long) slot * LONGEST, LONGEST, number);
        if (accepted) {
            busySlots.set(slot);
        }
        return accepted;
    }

    private int size(long number) {
        return sizes[(int) (number % sizes.length)];
    }

    @Override
    public void onCompletion(Completion done) {
        if (receives) {
            int number = done.data();
            if ((ordered && number != done.context())
                    || !inbox.view(done.offset(), (int) done.length())
                            .equals(pattern.view(number % SHIFTS, size(number)))) {
                throw new AssertionError("message " + number + " is damaged or out of order: " + done);
            }
            busySlots.clear((int) (done.context() % DEPTH));
        }
        ended.incrementAndGet();
    }

    @Override
    public void onError(Completion failed) {
        throw failed.toException();
    }
}
