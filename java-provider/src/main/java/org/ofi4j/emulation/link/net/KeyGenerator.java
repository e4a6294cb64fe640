package org.ofi4j.emulation.link.net;

import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.security.SecureRandom;
import org.jspecify.annotations.Nullable;

/**
 * Numbers that no peer can guess: the SHA-256 of a secret and a counter. Each long message needs one for its key, and
 * {@link SecureRandom} would allocate for each. Threads: any.
 */
final class KeyGenerator {
    private static final int DIGEST_BYTES = 32;

    private final ByteBuffer input = ByteBuffer.allocate(Long.BYTES + DIGEST_BYTES);
    private final ByteBuffer output = ByteBuffer.allocate(DIGEST_BYTES);
    private @Nullable MessageDigest digest;

    KeyGenerator() {
        new SecureRandom().nextBytes(input.array());
    }

    synchronized long nextLong() {
        try {
            digest = digest != null ? digest : MessageDigest.getInstance("SHA-256");
            digest.update(input.putLong(0, input.getLong(0) + 1).array());
            digest.digest(output.array(), 0, DIGEST_BYTES);
            return output.getLong(0);
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("this JDK lacks SHA-256", e);
        }
    }
}
