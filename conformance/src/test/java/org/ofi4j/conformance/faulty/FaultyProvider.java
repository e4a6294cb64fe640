package org.ofi4j.conformance.faulty;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.ofi4j.DomainOptions;
import org.ofi4j.spi.Provider;
import org.ofi4j.spi.ProviderDomain;
import org.ofi4j.spi.Target;

/**
 * The targets {@code faulty:FABRIC,bug=NAME}: the Java provider with one bug, or with {@code bug=none} without. With
 * {@code sim=SEED} it runs in a simulation. With {@code once=NAME}, only the first two domains of a process have
 * that bug, so that it does not repeat on fresh domains.
 */
public final class FaultyProvider implements Provider {
    private static final AtomicInteger OPENED = new AtomicInteger();

    /** All bugs, by name. */
    public static Map<String, Class<?>> bugs() {
        return Stream.of(ObjectBugs.class, TransferBugs.class, CloseBugs.class, QueueBugs.class, FlowBugs.class)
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
        String name = target.value("bug", OPENED.getAndIncrement() < 2 ? target.value("once", "none") : "none");
        Class<?> type = name.equals("none") ? Fault.class : requireNonNull(bugs().get(name), name);
        String seed = target.value("sim", "");
        Target java =
                Target.parse(seed.isEmpty() ? "java:" + target.fabric() : "sim:" + target.fabric() + ",seed=" + seed);
        try {
            Fault fault = (Fault) type.getDeclaredConstructor().newInstance();
            return fault.around(Provider.find(java).open(java, options));
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }

    @Override
    public List<String> devices(Target target) {
        return List.of("faulty");
    }
}
