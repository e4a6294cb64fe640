package consumer;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.time.Duration;
import org.ofi4j.Domain;
import org.ofi4j.FabricException;
import org.ofi4j.Messenger;

/** Loads the native transport of the JVM's own Netty, if it has one, and then sends a word between two domains. */
public final class NettyHost {
    private static final Duration TIMEOUT = Duration.ofSeconds(30);

    private NettyHost() {}

    /** Runs it on each target that its arguments name. */
    public static void main(String[] targets) throws ReflectiveOperationException {
        try {
            Class.forName("io.netty.channel.epoll.Epoll").getMethod("ensureAvailability").invoke(null);
            System.out.println("the host has Netty");
        } catch (ClassNotFoundException e) {
            System.out.println("the host has no Netty");
        }
        for (String target : targets) {
            try {
                System.out.println(target + " carried " + carry(target, "hello"));
            } catch (FabricException e) {
                if (e.getCause() == null || e.getCause() instanceof LinkageError) {
                    throw e;
                }
                System.out.println(target + " is refused by the kernel: " + e.getCause());
            }
        }
    }

    private static String carry(String target, String word) {
        try (Domain here = Domain.open(target);
                Domain there = Domain.open(target);
                Messenger from = Messenger.open(here);
                Messenger to = Messenger.open(there)) {
            var received = to.receive(ByteBuffer.allocate(64), TIMEOUT);
            from.send(from.peer(to.address()), UTF_8.encode(word), TIMEOUT).join();
            return UTF_8.decode(received.join().bytes()).toString();
        }
    }
}
