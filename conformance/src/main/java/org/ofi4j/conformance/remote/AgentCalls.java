package org.ofi4j.conformance.remote;

import java.lang.reflect.Method;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.ofi4j.Access;
import org.ofi4j.AtomicOperation;
import org.ofi4j.AtomicType;
import org.ofi4j.Capabilities;
import org.ofi4j.Feature;
import org.ofi4j.Guard;
import org.ofi4j.Limit;
import org.ofi4j.OperationKind;
import org.ofi4j.WaitObject;
import org.ofi4j.spi.DeviceControl;
import org.ofi4j.spi.EndpointSettings;
import org.ofi4j.spi.Entry;
import org.ofi4j.spi.ProviderCounter;
import org.ofi4j.spi.ProviderEndpoint;
import org.ofi4j.spi.ProviderRegion;

/**
 * What a client asks of an agent. An interface among the arguments or results stands for an object at the agent, whose
 * methods the client can call in turn. A method that throws {@link InterruptedException} is a wait, and its last
 * argument is its timeout. A change here, or in the SPI's types that it names, is a new protocol version.
 */
interface AgentCalls {
    static boolean isWait(Method method) {
        return List.of(method.getExceptionTypes()).contains(InterruptedException.class);
    }

    List<String> targets();

    List<String> served();

    List<String> devices(String target);

    List<String> lastCrash();

    void finish();

    void abandon();

    /** Interrupts the wait that has this call number, if it is under way. */
    void interrupt(long call);

    MemoryCalls allocate(long sizeBytes);

    DomainCalls open(String target, boolean ordered, boolean retries, boolean unsafeAtomics, Set<Feature> required);

    /** {@link Capabilities}, in a form that can travel. */
    record Offer(
            String fabric,
            String version,
            String ioPath,
            Set<Feature> features,
            Map<Limit, Long> limits,
            Set<Guard> guards,
            List<String> quirks,
            boolean tested) {
        static Offer of(Capabilities own) {
            Map<Limit, Long> limits = Stream.of(Limit.values()).collect(Collectors.toMap(limit -> limit, own::limit));
            Set<Feature> features = new HashSet<>(own.features());
            // A descriptor or an address of the client's means nothing at the agent.
            features.removeAll(List.of(Feature.DEVICE_MEMORY, Feature.CUDA_MEMORY, Feature.NEURON_MEMORY));
            return new Offer(
                    own.fabric(),
                    own.version(),
                    own.ioPath(),
                    features,
                    limits,
                    own.guards(),
                    own.quirks(),
                    own.isTested());
        }

        Capabilities capabilities() {
            return new Capabilities(fabric, version, ioPath, features, limits, guards, quirks, tested);
        }
    }

    interface MemoryCalls {
        void write(long offset, byte[] bytes);

        byte[] read(long offset, int length);

        void close();
    }

    interface DomainCalls {
        Offer offer();

        @Nullable
        DeviceControl control();

        ProviderRegion register(MemoryCalls memory, long offset, long length, boolean readOnly, Set<Access> rights);

        QueueCalls openQueue(int size, WaitObject waitObject);

        ProviderCounter openCounter();

        ProviderEndpoint openEndpoint(
                QueueCalls transmits,
                QueueCalls receives,
                Map<OperationKind, ProviderCounter> counters,
                EndpointSettings settings);

        int atomicLimit(AtomicOperation operation, AtomicType type);

        void close();
    }

    interface QueueCalls {
        /** The entries that a wait has taken, and with {@code drive} those of a poll. */
        List<Entry> fetch(int limit, boolean drive);

        boolean await(int limit, long wakesKnownToClient, long nanos) throws InterruptedException;

        void signal();

        void wake();

        boolean hasDescriptor();

        void close();
    }
}
