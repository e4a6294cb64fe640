package org.ofi4j.cli;

import java.io.PrintWriter;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Set;
import org.ofi4j.Address;
import org.ofi4j.Bootstrap;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.Messenger;
import org.ofi4j.conformance.runner.Subcommand;

/** A transfer each way between this host's doctor and another's. */
final class TwoHostTrial {
    private static final Duration BOOTSTRAP_TIMEOUT = Duration.ofMinutes(10);
    private static final Set<ErrorCode> SILENCE =
            Set.of(ErrorCode.ETIMEDOUT, ErrorCode.EHOSTUNREACH, ErrorCode.ECONNABORTED);
    private static final String SECURITY_GROUP = "EFA needs both instances in one security group that has an inbound"
            + " and an outbound rule for all traffic with that group itself as source and destination; a rule for an"
            + " address range does not cover it. Keep them in one Availability Zone and VPC, too";

    private TwoHostTrial() {}

    /** Rank 0 listens on the address, and tells where once it does. Rank 1 calls it. */
    static Finding run(
            Messenger own, String target, InetSocketAddress at, int rank, Duration timeout, PrintWriter progress)
            throws InterruptedException {
        try (Bootstrap bootstrap = Bootstrap.join(at, rank, 2, timeout)) {
            if (rank == 0) {
                Subcommand.say(
                        progress,
                        "waiting for \"ofi4j doctor --on TARGET --connect " + at.getHostString() + ":"
                                + bootstrap.address().getPort() + "\"");
            }
            Address other = bootstrap.exchange(own.address(), BOOTSTRAP_TIMEOUT).get(1 - rank);
            return transfer(TrialTransfer.start(own, other, timeout), bootstrap, target, timeout);
        } catch (FabricException e) {
            String remedy = e.code() == ErrorCode.EINVAL || e.code() == ErrorCode.EADDRNOTAVAIL
                    ? "give both sides the same fabric, and addresses of their own hosts"
                    : "start the side with --listen first, give it --address, and let TCP reach its port";
            return Finding.problem(target, "cannot meet the other host: " + e.getMessage(), remedy);
        }
    }

    private static Finding transfer(TrialTransfer transfer, Bootstrap bootstrap, String target, Duration timeout)
            throws InterruptedException {
        try {
            transfer.finish();
        } catch (FabricException e) {
            String fact = "the hosts met by TCP, but the transfer failed: " + e.getMessage();
            return Finding.problem(
                    target, fact, SILENCE.contains(e.code()) ? forSilence(target) : "see docs/diagnostics.md");
        }
        try {
            // The other side's send may still need this endpoint.
            bootstrap.barrier(timeout.multipliedBy(2));
            return Finding.ok(target, TrialTransfer.BYTES + " bytes went each way between the hosts");
        } catch (FabricException e) {
            return Finding.problem(target, "the other host did not finish: " + e.getMessage(), forSilence(target));
        }
    }

    private static String forSilence(String target) {
        return target.startsWith("native:efa")
                ? SECURITY_GROUP
                : "this target runs on TCP, so give each side bind=ADDRESS and let the other reach every port there. On"
                        + " hardware, " + SECURITY_GROUP;
    }
}
