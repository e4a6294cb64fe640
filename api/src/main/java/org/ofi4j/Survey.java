package org.ofi4j;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.ofi4j.spi.Entry;

/**
 * One look at what an endpoint's operations wait for, taken under the domain's lock. It drives no transfer, so it
 * neither cures nor hides a hang.
 */
final class Survey {
    private static final Set<WaitCause> OF_THE_PEER =
            EnumSet.of(WaitCause.PEER_POLL, WaitCause.PEER_RECEIVE, WaitCause.UNREACHABLE_HOST);

    private final Endpoint endpoint;
    private final Capabilities capabilities;
    private final long now;
    /** What the provider knows, by token. */
    private final Map<Long, Set<WaitCause>> known = new HashMap<>();

    Survey(Endpoint endpoint) {
        this.endpoint = endpoint;
        capabilities = endpoint.domain.capabilities();
        now = endpoint.domain.scheduler().nanoTime();
        endpoint.provider.explain((cause, token) -> known.computeIfAbsent(token, any -> EnumSet.noneOf(WaitCause.class))
                .add(cause));
    }

    /** The text of {@link Domain#describe()}. */
    static String describe(Domain domain) {
        StringBuilder lines = new StringBuilder();
        int count = 0;
        for (Endpoint endpoint : domain.endpoints) {
            Survey survey = new Survey(endpoint);
            List<OutstandingOperation> operations = survey.operations();
            count += operations.size();
            lines.append("\n  ").append(heading(endpoint));
            operations.forEach(operation -> lines.append("\n    ").append(operation));
            for (AddressBook.Line line : endpoint.outstanding.timeouts.refusers()) {
                lines.append("\n    ").append(survey.refusal(line));
            }
        }
        return domain + " has " + count + " outstanding operation" + (count == 1 ? "" : "s") + lines;
    }

    static String heading(Endpoint endpoint) {
        return "endpoint " + endpoint.domain.locate(endpoint.address()) + endpoint.origin;
    }

    /** Transmits and then receives, each oldest first. */
    List<OutstandingOperation> operations() {
        List<OutstandingOperation> operations = new ArrayList<>();
        for (Pending head : lists(endpoint)) {
            for (Pending place = head.next; place != head; place = place.next) {
                operations.add(of(place));
            }
        }
        return operations;
    }

    static long count(Endpoint endpoint) {
        long count = 0;
        for (Pending head : lists(endpoint)) {
            for (Pending place = head.next; place != head; place = place.next) {
                count++;
            }
        }
        return count;
    }

    private static List<Pending> lists(Endpoint endpoint) {
        Outstanding outstanding = endpoint.outstanding;
        return List.of(outstanding.strandedList, outstanding.transmitList, outstanding.receiveList);
    }

    OutstandingOperation of(Pending place) {
        Set<WaitCause> causes = known.get(place.token);
        if (causes == null) {
            causes = place.kind.isTransmit() ? possibleFor(place.kind) : possibleForReceive(place.kind);
        }
        if (place.kind.isTransmit() && isHeldUpHere(causes, known.containsKey(place.token))) {
            causes.add(WaitCause.OWN_POLL);
        }
        return new OutstandingOperation(endpoint, place, Duration.ofNanos(now - place.postedAt), causes);
    }

    /** Whether a receive is held back or has begun, as far as the provider tells. Others may wait for ever. */
    boolean shouldEndSoon(Pending receive) {
        Set<WaitCause> causes = known.get(receive.token);
        return causes != null && !causes.contains(WaitCause.OWN_POLL);
    }

    /** Whether the provider tells that some of a transmit's bytes are crossing the network. */
    boolean isUnderWay(Pending transmit) {
        return known.getOrDefault(transmit.token, Set.of()).contains(WaitCause.TRANSFER);
    }

    /** Whether the provider tells that the other side may be what holds a transmit up. */
    boolean waitsForPeer(Pending transmit) {
        return !Collections.disjoint(known.getOrDefault(transmit.token, Set.of()), OF_THE_PEER);
    }

    boolean knowsNothing() {
        return known.isEmpty();
    }

    /** The line for a peer towards which posts find no room. */
    String refusal(AddressBook.Line line) {
        Set<WaitCause> causes = EnumSet.noneOf(WaitCause.class);
        Pending head = endpoint.outstanding.transmitList;
        for (Pending place = head.next; place != head; place = place.next) {
            if (requireNonNull(place.peer).line == line) {
                causes.addAll(of(place).waitsFor());
            }
        }
        if (causes.isEmpty()) {
            causes.addAll(List.of(WaitCause.PEER_POLL, WaitCause.UNREACHABLE_HOST));
            if (endpoint.outstanding.timeouts.isUnattended(now)) {
                causes.add(WaitCause.OWN_POLL);
            }
        }
        return "posts to " + endpoint.domain.locate(line.address) + " have found no room for "
                + OutstandingOperation.seconds(line.lastRefusedAt - line.firstRefusedAt) + ": they wait for "
                + OutstandingOperation.words(causes);
    }

    /** A peek or a discard ends without any peer. */
    private Set<WaitCause> possibleForReceive(OperationKind kind) {
        Set<WaitCause> causes = EnumSet.of(kind == OperationKind.RECEIVE ? WaitCause.MESSAGE : WaitCause.OWN_POLL);
        causes.addAll(known.getOrDefault(Entry.NO_TOKEN, Set.of()));
        return causes;
    }

    /** What the fabric's nature leaves possible, where its provider tells nothing. */
    private Set<WaitCause> possibleFor(OperationKind kind) {
        Set<WaitCause> causes = EnumSet.of(WaitCause.UNREACHABLE_HOST, WaitCause.TRANSFER);
        if (!capabilities.has(Feature.AUTOMATIC_PROGRESS)) {
            causes.add(WaitCause.PEER_POLL);
        }
        if (kind == OperationKind.SEND || (kind == OperationKind.WRITE && capabilities.has(Feature.SOLICITED_WRITES))) {
            causes.add(WaitCause.PEER_RECEIVE);
        }
        return causes;
    }

    /** Without polls, an answer may lie unread. Only a provider that works by itself and explains can rule that out. */
    private boolean isHeldUpHere(Set<WaitCause> causes, boolean explained) {
        return endpoint.outstanding.timeouts.isUnattended(now)
                && !causes.contains(WaitCause.OPEN_BATCH)
                && !(explained && capabilities.has(Feature.AUTOMATIC_PROGRESS));
    }
}
