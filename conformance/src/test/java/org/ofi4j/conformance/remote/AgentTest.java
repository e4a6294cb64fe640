package org.ofi4j.conformance.remote;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.ofi4j.Address;
import org.ofi4j.Completion;
import org.ofi4j.CompletionListener;
import org.ofi4j.CompletionQueue;
import org.ofi4j.Domain;
import org.ofi4j.DomainOptions;
import org.ofi4j.Endpoint;
import org.ofi4j.FabricException;
import org.ofi4j.Feature;
import org.ofi4j.QueueOptions;
import org.ofi4j.Region;
import org.ofi4j.WaitObject;
import org.ofi4j.harness.ChildCommand;
import org.ofi4j.harness.ChildProcess;
import org.ofi4j.harness.Daemons;
import org.ofi4j.spi.DeviceControl;
import org.ofi4j.spi.Memory;

/** The API on a party that lives in an agent: one in this JVM where that is enough, else a child process. */
@Timeout(60)
class AgentTest {
    private static final String TARGET = "java:efa";
    private static final Duration LONG = Duration.ofSeconds(50);

    private final List<Long> contexts = new CopyOnWriteArrayList<>();
    private final CompletionListener listener = new CompletionListener() {
        @Override
        public void onCompletion(Completion completion) {
            contexts.add(completion.context());
        }

        @Override
        public void onError(Completion completion) {
            throw completion.toException();
        }
    };
    private AgentServer server;

    @BeforeEach
    void serve() throws IOException {
        InetSocketAddress loopback = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
        server = new AgentServer(loopback, new ServedTargets(List.of()), List.of());
        background(() -> {
            server.serve();
            return null;
        });
    }

    @AfterEach
    void stop() {
        server.close();
    }

    private Agent connect() {
        return Agent.connect("127.0.0.1:" + server.port());
    }

    private static Domain open(Agent agent) {
        return Domain.open(agent.provider(), TARGET, new DomainOptions());
    }

    private static <T> FutureTask<T> background(Callable<T> call) {
        FutureTask<T> task = new FutureTask<>(call);
        Daemons.start("background", task::run);
        return task;
    }

    private static void until(BooleanSupplier condition) throws InterruptedException {
        while (!condition.getAsBoolean()) {
            Thread.sleep(1);
        }
    }

    private static void untilTheAgentWaits() throws InterruptedException {
        until(() -> Thread.getAllStackTraces().values().stream()
                .flatMap(Stream::of)
                .anyMatch(frame -> frame.getClassName().equals(ServedQueue.class.getName())
                        && frame.getMethodName().equals("await")));
    }

    @Test
    void bytesTravelFromTheShadowThroughTheFabricAndBack() throws Exception {
        byte[] sent = new byte[3 * AgentMessage.CHUNK_BYTES + 5];
        new Random(1).nextBytes(sent);
        try (Agent agent = connect();
                Domain domain = open(agent)) {
            CompletionQueue queue = domain.completionQueue();
            Endpoint from = domain.endpoint(queue);
            Endpoint to = domain.endpoint(queue);
            Region source = domain.allocate(sent.length);
            Region whole = domain.allocate(sent.length + 100);
            Region part = domain.register(whole, 100, sent.length);
            ByteBuffer view = whole.view(100, sent.length);
            source.put(0, sent);
            agent.push(source.view(0, sent.length));

            assertThat(to.tryReceive(part, 0, sent.length, 1)).isTrue();
            until(() ->
                    queue.poll(listener, 8) >= 0 && from.trySend(from.peer(to.address()), source, 0, sent.length, 2));
            while (contexts.size() < 2) {
                queue.await(listener, 8, LONG);
            }
            whole.close();

            assertThat(contexts).containsExactlyInAnyOrder(1L, 2L);
            assertThat(view).isNotEqualTo(ByteBuffer.wrap(sent));
            agent.pull(view);
            assertThat(view).isEqualTo(ByteBuffer.wrap(sent));
        }
    }

    @Test
    void capabilitiesAndRefusalsAreTheProvidersOwn() {
        try (Agent agent = connect();
                Domain far = open(agent);
                Domain near = Domain.open(TARGET)) {
            QueueOptions polled = new QueueOptions().waitObject(WaitObject.NONE);
            FabricException expected =
                    catchThrowableOfType(FabricException.class, near.completionQueue(polled)::signal);

            assertThat(far.capabilities())
                    .usingRecursiveComparison()
                    .ignoringFields("features")
                    .isEqualTo(near.capabilities());
            assertThat(near.capabilities().features())
                    .containsAll(far.capabilities().features())
                    .filteredOn(feature -> !far.capabilities().has(feature))
                    .containsExactly(Feature.DEVICE_MEMORY, Feature.CUDA_MEMORY, Feature.NEURON_MEMORY);
            assertThat(far.extension(DeviceControl.class)).isPresent();
            assertThatThrownBy(far.completionQueue(polled)::signal).hasMessage(expected.getMessage());
            assertThatThrownBy(() -> Domain.open(agent.provider(), "java:efa,no=key", new DomainOptions()))
                    .isInstanceOf(IllegalArgumentException.class);
            assertThatThrownBy(() -> far.allocate(Memory.STRIDE + 1L)).hasMessageContaining("1 GiB");
            assertThatThrownBy(() -> agent.pull(near.allocate(8).view(0, 8))).hasMessageContaining("no open domain");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"signal", "close", "interrupt"})
    void aWaitHoldsUpNoOtherCallAndCanBeEnded(String how) throws Exception {
        try (Agent agent = connect();
                Domain domain = open(agent)) {
            CompletionQueue queue = domain.completionQueue();
            FutureTask<Integer> wait = new FutureTask<>(() -> queue.await(listener, 1, LONG));
            Thread waiter = Daemons.start("waiter", wait::run);
            untilTheAgentWaits();

            switch (how) {
                case "signal" -> queue.signal();
                case "close" -> queue.close();
                default -> waiter.interrupt();
            }

            if (how.equals("interrupt")) {
                assertThatThrownBy(() -> wait.get(10, TimeUnit.SECONDS)).hasCauseInstanceOf(InterruptedException.class);
            } else {
                assertThat(wait.get(10, TimeUnit.SECONDS)).isZero();
            }
            assertThat(domain.allocate(8).size()).isEqualTo(8);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aDeviceCanBeKilledOrSilenced(boolean silently) throws Exception {
        try (Agent agent = connect();
                Domain domain = Domain.open(agent.provider(), "java:efa-direct", new DomainOptions())) {
            CompletionQueue queue = domain.completionQueue();
            Endpoint endpoint = domain.endpoint(queue);
            DeviceControl control = domain.extension(DeviceControl.class).orElseThrow();
            if (silently) {
                assertThat(control.trySilence()).isTrue();
            } else {
                control.kill();
            }

            assertThat(endpoint.trySend(endpoint.peer(endpoint.address()), null, 0, 0, 1))
                    .isTrue();
            assertThatThrownBy(() -> queue.await(listener, 1, LONG)).hasMessageContaining("ECANCELED");
        }
    }

    @Test
    void aHeldTransmitFailsAfterTheDevicesTimeout() {
        try (Agent agent = connect();
                Domain domain = Domain.open(agent.provider(), "java:efa-direct", new DomainOptions())) {
            CompletionQueue queue = domain.completionQueue();
            Endpoint endpoint = domain.endpoint(queue);
            DeviceControl control = domain.extension(DeviceControl.class).orElseThrow();
            control.timeout(Duration.ofMillis(50));
            control.hold();
            endpoint.trySend(endpoint.peer(endpoint.address()), null, 0, 0, 1);

            assertThatThrownBy(() -> queue.await(listener, 1, Duration.ofSeconds(8)))
                    .isInstanceOf(FabricException.class)
                    .hasMessageNotContaining("agent");
        }
    }

    @Test
    void whatADriverLeftOpenIsClosedWhenItDisconnects() throws Exception {
        Agent agent = connect();
        Domain far = open(agent);
        Address left = far.endpoint(far.completionQueue()).address();
        agent.close();

        try (Domain near = Domain.open(TARGET)) {
            CompletionQueue queue = near.completionQueue();
            Endpoint endpoint = near.endpoint(queue);
            assertThatThrownBy(() -> until(() -> {
                        endpoint.trySend(endpoint.peer(left), null, 0, 0, 1);
                        return queue.poll(listener, 8) < 0;
                    }))
                    .isInstanceOf(FabricException.class);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"killed", "suspended", "gone"})
    void withoutTheAgentCallsThrowAndClosesAreQuiet(String fate) {
        try (Agent agent = Agent.spawn()) {
            Domain domain = open(agent);
            CompletionQueue queue = domain.completionQueue();
            assertThat(domain.endpoint(queue).tryReceive(domain.allocate(8), 0, 8, 1))
                    .isTrue();
            domain.counter();

            switch (fate) {
                case "killed" -> agent.kill();
                case "suspended" -> agent.suspend();
                default -> ProcessHandle.current().children().forEach(AgentTest::destroy);
            }

            long start = System.nanoTime();
            assertThatThrownBy(() -> queue.poll(listener, 1))
                    .isInstanceOf(FabricException.class)
                    .hasMessageContaining(fate);
            domain.close();
            assertThat(Duration.ofNanos(System.nanoTime() - start)).isLessThan(Duration.ofSeconds(5));
        }
        assertThat(ProcessHandle.current().children()).isEmpty();
    }

    private static void destroy(ProcessHandle process) {
        process.destroyForcibly();
        process.onExit().join();
    }

    @ParameterizedTest
    @ValueSource(strings = {"running", "suspended"})
    void anAgentDiesWithItsParent(String state) throws Exception {
        List<ProcessHandle> orphans;
        try (ChildProcess child = ChildCommand.java(Parent.class, state).start()) {
            child.expect("ready", Duration.ofMinutes(1));
            ProcessHandle parent = ProcessHandle.of(child.pid()).orElseThrow();
            orphans = parent.descendants().toList();

            destroy(parent);
        }

        assertThat(orphans).isNotEmpty();
        // A process that has ended has no command, even where nobody reaps it.
        until(() -> orphans.stream().allMatch(orphan -> orphan.info().command().isEmpty()));
    }

    /** Spawns an agent, and waits to be killed. */
    static final class Parent {
        public static void main(String[] arguments) throws IOException {
            try (Agent agent = Agent.spawn()) {
                if (arguments[0].equals("suspended")) {
                    agent.suspend();
                }
                System.out.println("ready");
                System.in.transferTo(OutputStream.nullOutputStream());
            }
        }
    }

    @ParameterizedTest
    @CsvSource({
        "0, " + AgentConnection.VERSION + ", 0",
        AgentConnection.MAGIC + ", " + (AgentConnection.VERSION + 1) + ", 0",
        AgentConnection.MAGIC + ", " + AgentConnection.VERSION + ", -1",
        AgentConnection.MAGIC + ", " + AgentConnection.VERSION + ", 2147483647"
    })
    void aWrongHelloOrLengthEndsThatConnectionOnly(int magic, int version, int length) throws IOException {
        try (Agent agent = connect();
                Socket socket = new Socket(InetAddress.getLoopbackAddress(), server.port())) {
            socket.getOutputStream()
                    .write(ByteBuffer.allocate(20)
                            .putInt(magic)
                            .putInt(version)
                            .putLong(0)
                            .putInt(length)
                            .array());

            assertThat(socket.getInputStream().readAllBytes())
                    .as("the hello, and no reply")
                    .hasSize(16);
            assertThat(agent.provider().targets()).contains(TARGET);
        }
    }

    @Property(tries = 300)
    void aMalformedRequestGetsAnAnswer(@ForAll int choice, @ForAll byte[] rest) {
        List<String> names =
                List.of("targets", "devices", "interrupt", "allocate", "open", "write", "read", "wait", "isWait", "");
        AgentSession session = new AgentSession(new ServedTargets(List.of(TARGET)), List::of, () -> {});
        session.answer(new AgentMessage(
                new AgentMessage().put(0).put("allocate").put(1).put(64).toBytes()));
        byte[] header = new AgentMessage()
                .put(choice >>> 31)
                .put(names.get(Math.floorMod(choice, names.size())))
                .put(2)
                .toBytes();
        byte[] request = ByteBuffer.allocate(header.length + rest.length)
                .put(header)
                .put(rest)
                .array();

        assertThatCode(() -> session.answer(new AgentMessage(request))).doesNotThrowAnyException();
        assertThatCode(() -> session.answer(new AgentMessage(rest))).doesNotThrowAnyException();
    }
}
