package org.ofi4j.bridge;

import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.ofi4j.DeviceMemory;

/**
 * What a libfabric is started with. It reads its environment variables once, for all its providers.
 *
 * @param quirks those of its fabric efa, which take in all that concern the start
 * @param ownCopies whether shm must not let a peer copy straight from or to this process
 * @param solicited whether each arriving write with data must use a receive
 * @param hmem the interface of device memory to load
 */
record StartSettings(
        Set<Quirk> quirks,
        boolean soft,
        boolean sameHostPeer,
        boolean ownCopies,
        boolean solicited,
        Optional<DeviceMemory.Interface> hmem) {
    int options() {
        return (sameHostPeer ? Shim.SAME_HOST_PEER : 0)
                | (soft ? Shim.ON_SOFT_DEVICE : 0)
                | (quirks.contains(Quirk.ALL_REGIONS_WRITABLE) ? Shim.NARROW_ACCESS : 0)
                | (quirks.contains(Quirk.CLOSE_ABORTS_OTHERS) ? Shim.SHARE_ADDRESS_HANDLES : 0)
                | (quirks.contains(Quirk.CLOSE_LEAVES_WORK_LISTED) ? Shim.UNLINK_AT_CLOSE : 0);
    }

    /**
     * The variables to set, as the shim takes them. The user's own values stay, but for those that a target's keys set.
     */
    String variables(Map<String, String> environment) {
        Map<String, String> variables = new TreeMap<>();
        // Otherwise it loads the GPU's runtime, and takes a context on the GPU to see whether the adapter can reach it.
        variables.put("FI_HMEM", "system");
        // Our version of its API hides the field by which later releases leave the adapter's counters alone.
        variables.put("FI_EFA_USE_HW_CNTR", "0");
        variables.put("FI_EFA_ENABLE_HIGH_PPS", "1"); // Otherwise 2.6 ignores the hint.
        if (ownCopies) { // A peer's copy cannot be called off, so it would go on after the endpoint's close.
            variables.put("FI_SHM_DISABLE_CMA", "1");
        }
        if (solicited) {
            variables.put("FI_EFA_USE_UNSOLICITED_WRITE_RECV", "0");
        }
        variables.keySet().removeAll(environment.keySet());
        variables.put("FI_EFA_ENABLE_SHM_TRANSFER", sameHostPeer ? "1" : "0");
        hmem.ifPresent(allocator -> variables.put("FI_HMEM", NativeDeviceMemory.nameOf(allocator)));
        return variables.entrySet().stream().map(Object::toString).collect(Collectors.joining(" "));
    }
}
