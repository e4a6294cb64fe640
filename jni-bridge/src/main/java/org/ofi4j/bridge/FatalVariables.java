package org.ofi4j.bridge;

import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/**
 * The environment variables on which libfabric calls {@code abort()} as it starts, whichever provider is asked for.
 * They are in its efa_env.c and efa_fork_support.c.
 */
final class FatalVariables {
    private static final List<String> WITHDRAWN =
            List.of("FI_EFA_MTU_SIZE", "FI_EFA_TX_IOV_LIMIT", "FI_EFA_RX_IOV_LIMIT");
    private static final Set<String> ON = Set.of("1", "on", "true", "yes");

    private FatalVariables() {}

    static void refuse(Map<String, String> environment) throws IOException {
        for (String name : WITHDRAWN) {
            refuseIf(environment.containsKey(name), name, "is set");
        }
        String credits = environment.getOrDefault("FI_EFA_TX_MIN_CREDITS", "1");
        refuseIf(!credits.matches("[1-9]\\d{0,8}"), "FI_EFA_TX_MIN_CREDITS", "is not a positive number");
        refuseIf("".equals(environment.get("FI_EFA_IFACE")), "FI_EFA_IFACE", "is empty");
        boolean forkSafe = isOn(environment, "FI_EFA_FORK_SAFE")
                || environment.containsKey("RDMAV_FORK_SAFE")
                || environment.containsKey("IBV_FORK_SAFE");
        refuseIf(
                forkSafe && isOn(environment, "FI_EFA_USE_HUGE_PAGE"),
                "FI_EFA_USE_HUGE_PAGE",
                "is on beside a FORK_SAFE variable");
    }

    private static boolean isOn(Map<String, String> environment, String name) {
        return ON.contains(environment.getOrDefault(name, "").toLowerCase(Locale.ROOT));
    }

    private static void refuseIf(boolean fatal, String name, String state) throws IOException {
        if (fatal) {
            throw new IOException(name + " " + state + ", on which libfabric can abort the process. Unset " + name);
        }
    }
}
