package org.ofi4j.stress.peers;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.ofi4j.Access;
import org.ofi4j.AtomicOperation;
import org.ofi4j.AtomicType;
import org.ofi4j.Completion;
import org.ofi4j.CompletionListener;
import org.ofi4j.CompletionQueue;
import org.ofi4j.Domain;
import org.ofi4j.DomainOptions;
import org.ofi4j.Endpoint;
import org.ofi4j.Operation;
import org.ofi4j.Peer;
import org.ofi4j.Region;
import org.ofi4j.RemoteRegion;
import org.ofi4j.harness.ParentProcess;
import org.ofi4j.stress.Child;
import org.ofi4j.stress.Needs;

/** libfabric crashes on a stale key in what it emulates, so a Java peer with default guards must not send it that. */
class StaleKeyTest implements CompletionListener {
    private final List<String> outcomes = new ArrayList<>();

    @Test
    void anEmulatedAccessFailsAndItsTargetLives() {
        assertThat(Child.run(Duration.ofMinutes(1), StaleKeyTest.class))
                .contains("[ATOMIC EINVAL, WRITE EINVAL, READ EINVAL, SEND SUCCESS]");
    }

    public static void main(String[] arguments) {
        ParentProcess.watch();
        try (Domain target = Needs.openInChild("soft:efa");
                Domain initiator = Domain.open("java:efa,rdma=none", new DomainOptions().unsafeAtomics(true))) {
            System.out.println(new StaleKeyTest().useStaleKey(initiator, target));
        }
    }

    private List<String> useStaleKey(Domain initiator, Domain target) {
        RemoteRegion stale;
        try (Region region = target.allocate(64, Access.values())) {
            stale = region.export();
        }
        CompletionQueue own = initiator.completionQueue();
        CompletionQueue theirs = target.completionQueue();
        Endpoint endpoint = initiator.endpoint(own);
        Peer peer = endpoint.peer(target.endpoint(theirs).address());
        Region local = initiator.allocate(64);
        for (Operation operation : List.of(
                new Operation().atomic(peer, AtomicOperation.SUM, AtomicType.INT8, local, 0, 1, stale, 0),
                new Operation().write(peer, local, 0, 64, stale, 0),
                new Operation().read(peer, local, 0, 64, stale, 0),
                new Operation().send(peer, local, 0, 64))) {
            int before = outcomes.size();
            for (boolean posted = false; outcomes.size() == before; ) {
                posted = posted || endpoint.tryPost(operation);
                theirs.poll(this, 1);
                own.poll(this, 1);
            }
        }
        return outcomes;
    }

    @Override
    public void onCompletion(Completion completion) {
        outcomes.add(completion.kind() + " " + completion.error());
    }

    @Override
    public void onError(Completion completion) {
        onCompletion(completion);
    }
}
