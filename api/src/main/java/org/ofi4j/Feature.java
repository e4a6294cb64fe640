package org.ofi4j;

/** Something that a target may offer, beyond sending and receiving untagged messages. */
public enum Feature {
    /** It behaves as EFA: provider errors are EFA's statuses, and EFA's endpoint options have effect. */
    EFA,
    /** Messages that arrive before their receive are kept. Without this they wait at the sender. */
    UNEXPECTED_MESSAGES,
    /** Transfers advance while nobody polls. Without this, both sides must poll or wait. */
    AUTOMATIC_PROGRESS,
    /** One sender's messages match receives in posting order. */
    ORDERED_SENDS,
    /** Tagged messages, with peek, claim and discard. */
    TAGGED,
    /** A receive can name its sender. */
    DIRECTED_RECEIVE,
    /** One receive can take many messages. */
    MULTI_RECEIVE,
    /** A receive can be cancelled. */
    CANCEL,
    /** A receive's completion names the sender. */
    SOURCE,
    /** Writes, writes with data, and reads. */
    RMA,
    /** The device performs reads, so the target's program takes no part. They work also without {@link #RMA}. */
    DEVICE_READ,
    /** The device performs writes, so the target's program takes no part. */
    DEVICE_WRITE,
    /** An endpoint can make each arriving write with data use a receive. */
    SOLICITED_WRITES,
    /** Atomics. They are offered only after {@link DomainOptions#unsafeAtomics(boolean)}. */
    ATOMICS,
    /** One peer's atomics on one address take effect in posting order. */
    ORDERED_ATOMICS,
    /** Traffic within the host goes through libfabric's shared-memory provider, not through the device. */
    SAME_HOST_PEER,
    /** Its network and its time are simulated: only {@link Domain#scheduler()} may give threads, sleep and the time. */
    SIMULATED,
    /**
     * A write with data can arrive without using a receive, and does by default. Without this, each one uses a receive.
     */
    UNSOLICITED_WRITES,
    /** {@link EndpointOptions#homogeneousPeers(boolean)} has its effect. Without this, the option is ignored. */
    HOMOGENEOUS_PEERS,
    /** An endpoint can find out that a peer has failed without sending it a message. */
    KEEP_ALIVE,
    /** A message of any size that is too long for a {@link Messenger}'s receive stays for a larger one. */
    KEEP_LONGER,
    /** It registers {@link DeviceMemory} that is a dmabuf. */
    DEVICE_MEMORY,
    /** It also registers {@link DeviceMemory} by CUDA's addresses. */
    CUDA_MEMORY,
    /** It also registers {@link DeviceMemory} by Neuron's addresses. */
    NEURON_MEMORY
}
