package examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.time.Duration;
import org.ofi4j.Domain;
import org.ofi4j.Messenger;

/** Sends one message from one device to another. */
public final class Hello {
    public static void main(String[] arguments) {
        String target = arguments.length > 0 ? arguments[0] : "java:efa";
        Duration timeout = Duration.ofSeconds(30);
        try (Domain here = Domain.open(target);
                Domain there = Domain.open(target);
                Messenger alice = Messenger.open(here);
                Messenger bob = Messenger.open(there)) {
            var received = bob.receive(ByteBuffer.allocate(64), timeout);
            var greeting = UTF_8.encode("hello, world");
            alice.send(alice.peer(bob.address()), greeting, timeout).join();
            System.out.println(UTF_8.decode(received.join().bytes()));
        }
    }
}
