package org.ofi4j.sim;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.ofi4j.Adapter;
import org.ofi4j.emulation.device.Device;

/** A named machine, with the faults that it is under. */
final class SimHost {
    final String name;
    final int ipv4;
    final Map<Integer, SimLink> links = new HashMap<>();
    final List<SimDomain> domains = new ArrayList<>();
    int lastPort;
    int stalls;
    boolean dead;
    double fullQueue;
    /** The last fault of each kind that sets something in a device, to repeat for later devices. */
    private final Map<Class<?>, Consumer<Device>> settings = new LinkedHashMap<>();

    private final Map<String, SimAdapter> adapters = new LinkedHashMap<>();

    SimHost(String name, int ipv4) {
        this.name = name;
        this.ipv4 = ipv4;
    }

    /** Adds the adapters that it lacks. Those that it has keep their rates. */
    void equip(HostSettings hardware) {
        List<Adapter> wanted = hardware.layout.adapters();
        for (int index = adapters.size(); index < wanted.size(); index++) {
            SimAdapter adapter = new SimAdapter();
            adapter.gigabits = hardware.gigabits(index);
            adapters.put(wanted.get(index).name(), adapter);
        }
    }

    SimAdapter adapter(String adapterName) {
        SimAdapter adapter = adapters.get(adapterName);
        if (adapter == null) {
            throw new IllegalArgumentException(
                    name + " has no adapter named '" + adapterName + "', only " + adapters.keySet());
        }
        return adapter;
    }

    void set(Fault fault, Consumer<Device> setting) {
        settings.put(fault.getClass(), setting);
        domains.forEach(domain -> domain.onDevice(setting));
    }

    void add(SimDomain domain) {
        domains.add(domain);
        settings.values().forEach(domain::onDevice);
    }

    void kill() {
        dead = true;
        domains.forEach(domain -> domain.onDevice(device -> device.stop(true)));
    }

    void restart() {
        kill();
        links.clear();
        lastPort = 0;
        dead = false;
    }
}
