package examples;

import java.time.Duration;
import org.ofi4j.Access;
import org.ofi4j.group.Batch;
import org.ofi4j.group.DomainGroup;
import org.ofi4j.group.GroupPeer;
import org.ofi4j.group.GroupRegion;
import org.ofi4j.group.Transfer;

/** Moves one request's cache blocks to another host over all adapters, and aborts a second request's. */
public final class CacheBlocks {
    private static final int BLOCK = 64 * 1024;

    public static void main(String[] arguments) {
        String target = arguments.length > 0 ? arguments[0] : "java:efa-direct,devices=4";
        try (DomainGroup sender = DomainGroup.open(target);
                DomainGroup receiver = DomainGroup.open(target)) {
            GroupRegion from = sender.allocate(8 * BLOCK);
            GroupRegion into = receiver.allocate(8 * BLOCK, Access.REMOTE_WRITE);
            receiver.peer(sender.address());
            GroupPeer peer = sender.peer(receiver.address());
            from.memory().put(5 * BLOCK, (byte) 42);

            Batch first = new Batch().writePages(from, new int[] {5, 0, 3}, into.export(), new int[] {1, 7, 2}, BLOCK);
            sender.submit(peer, first.notice(1));
            Transfer second = sender.submit(peer, new Batch().write(from, 0, 3 * BLOCK, into.export(), 4 * BLOCK));
            second.abort().join();
            System.out.println("request 2 has stopped, so its blocks are free");

            long request = receiver.nextNotice(Duration.ofSeconds(10)).join().value();
            System.out.println("request " + request + " has landed: block 1 holds "
                    + into.memory().get(BLOCK));
        }
    }
}
