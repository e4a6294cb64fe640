package org.ofi4j.conformance.faulty;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.ofi4j.Adapter;
import org.ofi4j.DomainOptions;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.spi.Provider;
import org.ofi4j.spi.ProviderDomain;
import org.ofi4j.spi.Target;

/**
 * The targets {@code faulty:FABRIC,bug=NAME}: the Java provider with one bug, or with {@code bug=none} without. With
 * {@code sim=SEED} it runs in a simulation. With {@code once=NAME}, only the first two domains of a process have
 * that bug, so that it does not repeat on fresh domains. {@code devices=N} lists so many adapters.
 */
public final class FaultyProvider implements Provider {
    private static final AtomicInteger OPENED = new AtomicInteger();

    /** All bugs, by name. */
    public static Map<String, Class<?>> bugs() {
        return Stream.of(
                        ObjectBugs.class,
                        TransferBugs.class,
                        CloseBugs.class,
                        QueueBugs.class,
                        FlowBugs.class,
                        DeviceBugs.class)
                .flatMap(family -> Stream.of(family.getDeclaredClasses()))
                .filter(type -> type.isAnnotationPresent(Bug.class))
                .collect(Collectors.toMap(Class::getSimpleName, type -> type));
    }

    @Override
    public List<String> targets() {
        return List.of("faulty:efa", "faulty:efa-direct");
    }

    @Override
    public ProviderDomain open(Target target, DomainOptions options) {
        Fault fault = fault(target.value("bug", OPENED.getAndIncrement() < 2 ? target.value("once", "none") : "none"));
        List<String> devices = devices(target);
        String device = target.value("device", devices.get(0));
        if (!fault.opens(device, devices)) {
            throw new FabricException(ErrorCode.ENODATA, "there is no device " + device);
        }
        String seed = target.value("sim", "");
        Target java =
                Target.parse(seed.isEmpty() ? "java:" + target.fabric() : "sim:" + target.fabric() + ",seed=" + seed);
        return fault.around(Provider.find(java).open(java, options));
    }

    private static Fault fault(String name) {
        Class<?> type = name.equals("none") ? Fault.class : requireNonNull(bugs().get(name), name);
        try {
            return (Fault) type.getDeclaredConstructor().newInstance();
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }

    @Override
    public List<String> devices(Target target) {
        return adapters(target).stream().map(Adapter::name).toList();
    }

    @Override
    public List<Adapter> adapters(Target target) {
        return fault(target.value("bug", "none"))
                .adapters(LongStream.range(0, target.number("devices", 1))
                        .mapToObj(
                                i -> new Adapter("faulty" + i, Optional.of("0000:1" + i + ":00.0"), OptionalInt.of(0)))
                        .toList());
    }
}
