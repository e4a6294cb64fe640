package org.ofi4j.stress.faults;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.ObjectOutputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import org.ofi4j.Address;
import org.ofi4j.Domain;
import org.ofi4j.DomainOptions;
import org.ofi4j.FabricException;
import org.ofi4j.RemoteRegion;
import org.ofi4j.harness.Daemons;
import org.ofi4j.harness.ParentProcess;
import org.ofi4j.stress.Needs;

/**
 * A process of a {@link Cluster}. It has a lane for each target, so that one fault tries them all, and answers each
 * line of its input. Its arguments are its number and its transmit timeout. Wrong data ends it.
 */
final class Member {
    static final String ANSWER = "answer ";

    private static final HexFormat HEX = HexFormat.of();

    private final List<Lane> lanes = new ArrayList<>();
    private final int number;
    private final DomainOptions options;

    private Member(int number, Duration transmitTimeout) {
        this.number = number;
        options = new DomainOptions().transmitTimeout(transmitTimeout);
    }

    public static void main(String[] arguments) throws IOException {
        Thread.setDefaultUncaughtExceptionHandler((thread, e) -> {
            e.printStackTrace(System.out);
            Runtime.getRuntime().halt(1);
        });
        Member member = new Member(Integer.parseInt(arguments[0]), Duration.parse(arguments[1]));
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        for (String line = input.readLine(); line != null; line = input.readLine()) {
            System.out.println(ANSWER + member.obey(List.of(line.split(" ", -1))));
        }
        ParentProcess.exit(0);
    }

    private String obey(List<String> words) throws IOException {
        switch (words.get(0)) {
            case "open" -> {
                return open(words.get(1));
            }
            case "report" -> {
                return report();
            }
            case "endpoint" -> {
                return refusalOfEndpoint(lanes.get(Integer.parseInt(words.get(1))).domain);
            }
            case "meet" -> meet(Integer.parseInt(words.get(1)), words.subList(2, words.size()));
            case "knock" -> lanes.forEach(Lane::knock);
            case "rounds" -> lanes.forEach(lane -> lane.allow(Integer.parseInt(words.get(1))));
            default -> throw new IllegalArgumentException(words.toString());
        }
        return "";
    }

    /** Returns why a lane's domain has no further endpoint. */
    private static String refusalOfEndpoint(Domain domain) {
        try {
            return "opened " + domain.endpoint(domain.completionQueue());
        } catch (FabricException e) {
            return e.toString();
        }
    }

    /** Returns the lane's address and region. */
    private String open(String target) {
        Lane lane = new Lane(Needs.openInChild(target, options), number, lanes.size());
        lanes.add(lane);
        Daemons.start(target, () -> {
            try {
                lane.serve();
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        });
        return HEX.formatHex(lane.endpoint.address().toBytes()) + " " + HEX.formatHex(lane.exported.toBytes());
    }

    private void meet(int peer, List<String> cards) {
        for (int i = 0; i < lanes.size(); i++) {
            Address address = Address.fromBytes(HEX.parseHex(cards.get(2 * i)));
            lanes.get(i).meet(peer, address, RemoteRegion.fromBytes(HEX.parseHex(cards.get(2 * i + 1))));
        }
    }

    private String report() throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
            for (Lane lane : lanes) {
                synchronized (lane) {
                    for (Tally tally : lane.tallies()) {
                        out.writeObject(tally);
                    }
                }
            }
            out.writeObject(null);
        }
        return Base64.getEncoder().encodeToString(bytes.toByteArray());
    }
}
