package examples;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.zip.CRC32;
import org.ofi4j.Acceptor;
import org.ofi4j.Access;
import org.ofi4j.Domain;
import org.ofi4j.Messenger;
import org.ofi4j.Peer;
import org.ofi4j.Region;
import org.ofi4j.RemoteRegion;

/** Maps a file read-only, and lets clients that it has never heard of read it. It runs no code for a read. */
public final class FileServer {
    private static final Duration TIMEOUT = Duration.ofSeconds(30);
    private static final int CHUNK = 1 << 20;

    /** Takes a file of 1 byte to 2 GiB, and perhaps a target. */
    public static void main(String[] arguments) throws IOException, InterruptedException {
        if (arguments.length == 0) {
            throw new IllegalArgumentException("usage: FileServer FILE [TARGET]");
        }
        String target = arguments.length > 1 ? arguments[1] : "java:efa";
        // The file must not shrink while it is mapped. The messenger is there to poll, which efa needs of a target.
        try (FileChannel file = FileChannel.open(Path.of(arguments[0]));
                Domain domain = Domain.open(target);
                Region mapped =
                        domain.register(file.map(FileChannel.MapMode.READ_ONLY, 0, file.size()), Access.REMOTE_READ);
                Messenger server = Messenger.open(domain);
                Acceptor door = Acceptor.listen(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), client -> {
                    server.peer(client);
                    return new Acceptor.Welcome(server.address(), List.of(mapped.export()));
                })) {
            System.out.println(fetch(target, door.address()));
        }
    }

    /** A client, which needs only the server's TCP address and could be any other process. */
    private static String fetch(String target, InetSocketAddress door) throws InterruptedException {
        try (Domain domain = Domain.open(target);
                Messenger client = Messenger.open(domain)) {
            Acceptor.Welcome welcome = Acceptor.introduce(door, client.address(), TIMEOUT);
            Peer server = client.peer(welcome.address());
            RemoteRegion file = welcome.regions().get(0);
            ByteBuffer chunk = ByteBuffer.allocateDirect(CHUNK);
            CRC32 sum = new CRC32();
            for (long at = 0; at < file.size(); at += CHUNK) {
                chunk.clear().limit((int) Math.min(CHUNK, file.size() - at));
                client.read(server, chunk, file, at, TIMEOUT).join();
                sum.update(chunk);
            }
            return String.format("read %d bytes, CRC-32 %08x", file.size(), sum.getValue());
        }
    }
}
