package org.ofi4j.bridge;

import static org.ofi4j.bridge.Fabric.EFA;
import static org.ofi4j.bridge.Fabric.EFA_DIRECT;
import static org.ofi4j.bridge.Fabric.SHM;
import static org.ofi4j.bridge.Fabric.TCP;

import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.ofi4j.Guard;

/**
 * The table of the ways in which libfabric falls short, by fabric and release. Guards, capabilities, known deviations
 * and the doctor's findings all follow from it, and nothing else in the bridge compares versions. docs/bridge.md
 * explains each row, and a test holds that page to this table. A comment here names the source.
 *
 * <p>A row without an end also holds for each later release. An untested release gets the {@link Guard} of every row of
 * its fabric, whatever the row's range.
 */
@SuppressWarnings("ImmutableEnumChecker") // Its lists cannot be changed.
enum Quirk {
    /** Before 2.1 there is no efa-direct, and nothing here has been made safe. */
    TOO_OLD_FOR_EFA(on(Fabric.values()).before(2, 1)),

    // What a guard holds.

    /** efa_rdm_mr.c. The development head also tells no peer of a send that it aborts before the handshake. */
    USES_CLOSED_REGION(Guard.DEFER_LOCAL_CLOSE, on(EFA, TCP, SHM)),
    /** efa_rdm_rma.c, smr_progress.c. On efa it needs a guard only where the device does not do the access. */
    MISHANDLES_BAD_KEY(Guard.DEFER_KEY_CLOSE, on(EFA, SHM)),
    ACCESS_OUTLIVES_KEY(Guard.HOLD_EXPORTED_MEMORY, on(TCP, SHM)),
    /** efa_av.c, smr_av.c. On efa, this and the next three need a guard only with the same-host peer. */
    UNSAFE_ADDRESS_REMOVAL(Guard.DEFER_ADDRESS_REMOVAL, on(EFA, SHM)),
    /** efa_rdm_peer_reorder_msg. */
    WAITS_FOR_LOST_MESSAGE(Guard.FAIL_AFTER_LOSS, on(EFA)),
    /** util_srx.c. */
    MIXED_RECEIVES_CRASH(Guard.REFUSE_MIXED_RECEIVES, on(EFA, SHM)),
    /** util_srx.c. */
    DIRECTED_CANCEL_CRASHES(Guard.REFUSE_DIRECTED_CANCEL, on(EFA, SHM)),
    /** smr_util.c. On efa it needs a guard only with the same-host peer. */
    SIBLINGS_SHARE_MAPPINGS(Guard.REFUSE_SIBLING_PEERS, on(EFA, SHM)),

    // What the bridge makes up for.

    /** efa_cq_open, efa_rdm_cq_open. */
    NO_WAIT_OBJECT(on(EFA).before(2, 5), on(EFA_DIRECT).before(2, 3)),
    /** smr_cq.c, rxm_cq.c, and on efa-direct efa_cntr_progress, which takes no lock. */
    UNSAFE_BLOCKING_READ(
            on(SHM), on(TCP).before(2, 0), on(EFA_DIRECT).since(2, 3).before(2, 4)),
    /** efa_cntr.c. */
    COUNTER_WAIT_DEADLOCKS(on(EFA, EFA_DIRECT)),
    /** efa_cq_readfrom. */
    ERROR_KEEPS_POLL_OPEN(on(EFA_DIRECT).since(2, 3)),
    /** prov/efa/docs/efa_fabric_comparison.md. */
    QUEUE_OVERFLOWS(on(EFA, EFA_DIRECT)),
    /** efa_mr_reg_impl. */
    ALL_REGIONS_WRITABLE(on(EFA, EFA_DIRECT).before(2, 5)),
    /** efa_post_recv in rdma-core and libfabric, efa_rma.c, efa_rdm_ope_post_read. */
    EMPTY_TRANSFER_NEEDS_REGION(on(EFA_DIRECT), on(EFA).before(2, 5)),
    /** efa_rdm_pke_cmd.c. */
    REPORTS_RECEIVE_TWICE(on(EFA)),
    /** efa_rdm_pke_proc_matched_longread_rtm, efa_rdm_srx_discard. */
    DROP_STRANDS_SENDER(on(EFA)),
    /** util_srx.c. */
    UNBOUNDED_BACKLOG(on(EFA)),
    /** efa_rdm_pke_proc_matched_rtm. */
    AWAITS_DEAD_SENDER(on(EFA)),
    /** efa_rdm_txe_handle_error, efa_rdm_pke_handle_cts_recv, efa_rdm_pke_proc_ctsdata. */
    RESUMES_FAILED_OPERATION(on(EFA)),
    /** efa_av_reverse_av_remove. */
    REMOVAL_HITS_NEWER_PEER(on(EFA, EFA_DIRECT).before(2, 6)),
    /** efa_rdm_ep_wait_send. */
    CLOSE_AWAITS_PEER(on(EFA)),
    /** efa_rdm_ep_close. */
    CLOSE_LEAVES_WORK_LISTED(on(EFA).before(2, 2)),
    /** efa_ah_release. */
    CLOSE_ABORTS_OTHERS(on(EFA, EFA_DIRECT).before(2, 2)),
    /** smr_progress.c, smr_ep.c, efa_rdm_pke_proc_matched_longread_rtm. */
    TRUNCATION_CRASHES(on(EFA).before(2, 5), on(SHM).since(2, 0)),
    /** xnet_search_saved, xnet_find_msg, xnet_srx_msg. */
    SIBLINGS_SHARE_MESSAGES(on(TCP).since(1, 18)),

    // What a release lacks.

    /** Before 2.6, efa takes the flag's bit for EFA_RDM_TXE_NO_COMPLETION. */
    NO_HIGH_PPS(on(EFA, EFA_DIRECT).before(2, 6), on(TCP, SHM)),
    NO_HOMOGENEOUS_PEERS(on(EFA, EFA_DIRECT).before(2, 2)),
    NO_SOLICITED_WRITES(on(EFA_DIRECT).before(2, 4)),
    /** There a mode chooses them on efa-direct, and only a variable of the whole library on efa. */
    NO_SOLICITED_OPTION(on(EFA, EFA_DIRECT).before(2, 5)),
    /** util_foreach_unspec. */
    NO_SAME_HOST_PEER(on(EFA).since(2, 3).before(2, 6)),
    EARLY_SHM(on(SHM).before(2, 0)),
    EARLY_TCP(on(TCP).before(1, 18)),

    // What only a known deviation records.

    /** smr_progress.c. */
    REFUSAL_UNANSWERED(on(SHM).before(2, 5)),
    /** smr_progress.c. */
    REFUSAL_REPORTED_AS_SUCCESS(on(SHM).since(2, 5)),
    SAME_HOST_FAILURE_UNCOUNTED(on(EFA)),
    /** xnet_srx.c. */
    IGNORES_NAMED_SENDER(on(TCP).since(1, 18)),
    CLOSE_REPORTS_CANCELLED(on(TCP).since(1, 18)),
    /** util_cq.c. */
    WAIT_WITHOUT_OBJECT_CRASHES(on(TCP, SHM).since(2, 0));

    private static final int MINORS = 1 << Short.SIZE;

    private final @Nullable Guard guard;
    private final List<Scope> scopes;

    /** Some fabrics, from one release up to but not including another. Each is a major times MINORS plus a minor. */
    private record Scope(List<Fabric> fabrics, int first, int end) {
        Scope since(int major, int minor) {
            return new Scope(fabrics, major * MINORS + minor, end);
        }

        Scope before(int major, int minor) {
            return new Scope(fabrics, first, major * MINORS + minor);
        }

        boolean covers(Release release) {
            int number = release.major() * MINORS + release.minor();
            return first <= number && number < end;
        }
    }

    Quirk(Scope... scopes) {
        this(null, scopes);
    }

    Quirk(@Nullable Guard guard, Scope... scopes) {
        this.guard = guard;
        this.scopes = List.of(scopes);
    }

    private static Scope on(Fabric... fabrics) {
        return new Scope(List.of(fabrics), 0, Integer.MAX_VALUE);
    }

    /** Whether a release has it on a fabric, or must be taken to. */
    boolean affects(Fabric fabric, Release release) {
        boolean presumed = guard != null && !release.isTested();
        return scopes.stream().anyMatch(scope -> scope.fabrics.contains(fabric) && (presumed || scope.covers(release)));
    }

    Optional<Guard> guard() {
        return Optional.ofNullable(guard);
    }
}
