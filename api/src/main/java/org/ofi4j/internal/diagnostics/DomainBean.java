package org.ofi4j.internal.diagnostics;

import java.io.Closeable;
import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.management.Attribute;
import javax.management.AttributeList;
import javax.management.AttributeNotFoundException;
import javax.management.DynamicMBean;
import javax.management.InstanceAlreadyExistsException;
import javax.management.JMException;
import javax.management.MBeanAttributeInfo;
import javax.management.MBeanInfo;
import javax.management.MBeanOperationInfo;
import javax.management.MBeanParameterInfo;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import javax.management.ReflectionException;
import org.jspecify.annotations.Nullable;
import org.ofi4j.Statistic;
import org.ofi4j.internal.Checks;
import org.ofi4j.internal.Locks;
import org.ofi4j.internal.Log;
import org.ofi4j.internal.core.DomainCore;

/** A domain's face in JMX. It holds the domain weakly, so that one that its program drops is still freed. */
final class DomainBean implements DynamicMBean, Closeable {
    private static final String DESCRIBE = "describe";
    private static final Map<String, Statistic> ATTRIBUTES = attributes();
    private static final MBeanInfo INFO = info();

    private final WeakReference<DomainCore> domain;
    private @Nullable ObjectName name;

    private DomainBean(DomainCore domain) {
        this.domain = new WeakReference<>(domain);
    }

    /** Registers a domain, and returns what takes it out again. A failure costs the program only a warning. */
    static Closeable register(DomainCore domain, long id) {
        DomainBean bean = new DomainBean(domain);
        String text = "org.ofi4j:type=Domain,target=" + ObjectName.quote(domain.toString()) + ",id=" + id;
        try {
            MBeanServer server = ManagementFactory.getPlatformMBeanServer();
            try {
                bean.name = server.registerMBean(bean, new ObjectName(text)).getObjectName();
            } catch (InstanceAlreadyExistsException e) { // Another class loader has a copy of this library.
                String copy = ",copy=" + System.identityHashCode(DomainBean.class);
                bean.name =
                        server.registerMBean(bean, new ObjectName(text + copy)).getObjectName();
            }
        } catch (JMException | SecurityException e) {
            Log.API.write(System.Logger.Level.WARNING, "cannot register " + text + " with JMX", e);
        }
        return bean;
    }

    @Override
    public void close() {
        try {
            if (name != null) {
                ManagementFactory.getPlatformMBeanServer().unregisterMBean(name);
            }
        } catch (JMException e) {
            Log.API.write(System.Logger.Level.DEBUG, "somebody else has taken " + name + " out of JMX", e);
        }
    }

    private static Map<String, Statistic> attributes() {
        Map<String, Statistic> attributes = new LinkedHashMap<>();
        for (Statistic statistic : Statistic.values()) {
            String camelCase = Stream.of(statistic.name().split("_"))
                    .map(word -> word.charAt(0) + word.substring(1).toLowerCase(Locale.ROOT))
                    .collect(Collectors.joining());
            attributes.put(camelCase, statistic);
        }
        return attributes;
    }

    private static MBeanInfo info() {
        MBeanAttributeInfo[] attributes = ATTRIBUTES.entrySet().stream()
                .map(entry -> new MBeanAttributeInfo(
                        entry.getKey(), "long", entry.getValue().description(), true, false, false))
                .toArray(MBeanAttributeInfo[]::new);
        MBeanOperationInfo describe = new MBeanOperationInfo(
                DESCRIBE,
                "Each outstanding operation, with its age, its peer and what it waits for",
                new MBeanParameterInfo[0],
                String.class.getName(),
                MBeanOperationInfo.INFO);
        return new MBeanInfo(
                "org.ofi4j.Domain", "An ofi4j domain", attributes, null, new MBeanOperationInfo[] {describe}, null);
    }

    private DomainCore domain() {
        DomainCore alive = domain.get();
        if (alive == null) {
            throw Checks.closed("domain");
        }
        return alive;
    }

    @Override
    public MBeanInfo getMBeanInfo() {
        return INFO;
    }

    @Override
    public Object getAttribute(String attribute) throws AttributeNotFoundException {
        Statistic statistic = ATTRIBUTES.get(attribute);
        if (statistic == null) {
            throw new AttributeNotFoundException(attribute + " is none of " + ATTRIBUTES.keySet());
        }
        DomainCore source = domain();
        return Locks.call(source.lock, () -> source.statistic(statistic));
    }

    @Override
    public AttributeList getAttributes(String[] attributes) {
        AttributeList values = new AttributeList();
        DomainCore source = domain();
        Locks.run(source.lock, () -> {
            for (String attribute : attributes) {
                Statistic statistic = ATTRIBUTES.get(attribute);
                if (statistic != null) {
                    values.add(new Attribute(attribute, source.statistic(statistic)));
                }
            }
        });
        return values;
    }

    @Override
    public void setAttribute(Attribute attribute) throws AttributeNotFoundException {
        throw new AttributeNotFoundException(attribute.getName() + " cannot be set");
    }

    @Override
    public AttributeList setAttributes(AttributeList attributes) {
        return new AttributeList();
    }

    @Override
    public Object invoke(String operation, Object[] arguments, String[] signature) throws ReflectionException {
        if (!DESCRIBE.equals(operation)) {
            throw new ReflectionException(new NoSuchMethodException(operation), "the one operation is " + DESCRIBE);
        }
        return WaitAnalyzer.describe(domain());
    }
}
