package consumer;

import java.nio.charset.StandardCharsets;
import java.time.Duration;
import org.ofi4j.Completion;
import org.ofi4j.CompletionListener;
import org.ofi4j.CompletionQueue;
import org.ofi4j.Domain;
import org.ofi4j.Endpoint;
import org.ofi4j.Region;

/** Sends a word on each target that its arguments name, and prints what arrived. */
public final class Hello implements CompletionListener {
    private Hello() {}

    /** Runs it. */
    public static void main(String[] targets) throws InterruptedException {
        for (String target : targets) {
            try (Domain domain = Domain.open(target)) {
                System.out.println(target + " carried " + carry(domain, "hello") + " on " + domain.capabilities());
            }
        }
    }

    private static String carry(Domain domain, String word) throws InterruptedException {
        byte[] bytes = word.getBytes(StandardCharsets.UTF_8);
        CompletionQueue queue = domain.completionQueue();
        Endpoint from = domain.endpoint(queue);
        Endpoint to = domain.endpoint(queue);
        Region memory = domain.allocate(2L * bytes.length);
        memory.put(0, bytes);
        to.tryReceive(memory, bytes.length, bytes.length, 0);
        int ended = 0;
        while (!from.trySend(from.peer(to.address()), memory, 0, bytes.length, 0)) {
            ended += queue.poll(new Hello(), 2);
        }
        while (ended < 2) {
            ended += queue.await(new Hello(), 2, Duration.ofSeconds(1));
        }
        memory.get(bytes.length, bytes);
        return new String(bytes, StandardCharsets.UTF_8);
    }

    @Override
    public void onCompletion(Completion completion) {}

    @Override
    public void onError(Completion completion) {
        throw completion.toException();
    }
}
