package org.ofi4j.bench;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import org.ofi4j.Domain;
import org.ofi4j.FabricException;

/** The second party of a ping-pong. */
final class Echo {
    private Echo() {}

    /** The entry point of {@link Control#spawn}. */
    public static void main(String[] arguments) {
        InetSocketAddress parent =
                new InetSocketAddress(InetAddress.getLoopbackAddress(), Integer.parseInt(arguments[1]));
        try (Domain domain = Domain.open(arguments[0]);
                Control control = Control.connect(parent)) {
            serve(domain, control);
        } catch (IOException | FabricException e) {
            System.err.println("ofi4j: second party: " + e.getMessage());
            System.exit(1);
        }
    }

    /** Plays the trials that the other party asks for, until it asks for one with no trips. */
    static void serve(Domain domain, Control control) throws IOException {
        Player player = new Player(domain, control);
        control.bePatient();
        for (long trips = control.read(); trips != 0; trips = control.read()) {
            long size = control.read();
            if (trips < 0 || trips > Contestant.MOST_TRIPS || size < 0 || size > Arguments.LARGEST_SIZE) {
                throw new IOException("the other party asked for " + trips + " trips of " + size + " bytes");
            }
            player.begin(size);
            AllocationMeter meter = new AllocationMeter();
            player.pong((int) trips);
            player.meet(meter.bytes());
        }
    }
}
