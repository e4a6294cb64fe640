package org.ofi4j.spark;

import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.ofi4j.Address;

/** An executor's copy of the driver's table of addresses. Threads: any. */
final class Directory {
    private final Callable<Map<?, ?>> askDriver;
    private final Map<String, Address> addresses = new ConcurrentHashMap<>();
    /** An executor is in the table before it writes its first block, and no other ever takes its id. */
    private final Set<String> gone = ConcurrentHashMap.newKeySet();

    Directory(Callable<Map<?, ?>> askDriver) {
        this.askDriver = askDriver;
    }

    /** The address of an executor that has written blocks, or null if Spark has removed it. */
    @Nullable
    Address find(String executorId) throws Exception {
        Address address = addresses.get(executorId);
        if (address != null || gone.contains(executorId)) {
            return address;
        }
        Map<?, ?> live = askDriver.call();
        addresses.keySet().retainAll(live.keySet());
        live.forEach((id, bytes) -> addresses.put((String) id, Address.fromBytes((byte[]) bytes)));
        if (live.get(executorId) instanceof byte[] bytes) {
            return Address.fromBytes(bytes);
        }
        gone.add(executorId);
        return null;
    }

    /** Makes the next {@link #find} ask the driver. */
    void forget(String executorId) {
        addresses.remove(executorId);
    }
}
