package org.ofi4j.netty;

import io.netty.channel.ChannelException;
import org.jspecify.annotations.Nullable;
import org.ofi4j.Domain;

/** The domain of the channels that were given none. It opens at its first use, and lasts as long as the process. */
final class DefaultDomain {
    private static @Nullable Domain domain;

    private DefaultDomain() {}

    static synchronized Domain get() {
        if (domain == null) {
            try {
                domain = Domain.open();
            } catch (RuntimeException e) {
                throw new ChannelException(
                        "cannot open the fabric, and will not use TCP instead: " + e.getMessage(), e);
            }
        }
        return domain;
    }
}
