package org.ofi4j.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.PrintWriter;
import org.ofi4j.Domain;

/** The child process that follows a {@link TwoPartyCommand}. */
final class SecondParty {
    private SecondParty() {}

    /** Takes the command's class, the target and the leader's port. */
    public static void main(String[] arguments) throws ClassNotFoundException {
        Class<? extends TwoPartyCommand> kind = Class.forName(arguments[0]).asSubclass(TwoPartyCommand.class);
        System.exit(Outcome.of(new PrintWriter(System.err, true, UTF_8), "ofi4j: second party: ", () -> {
            try (Domain domain = Domain.open(arguments[1]);
                    Rendezvous place = ProcessRendezvous.joinParent(arguments[2])) {
                TwoPartyCommand.followOn(kind, arguments[1], domain, place);
            }
        }));
    }
}
