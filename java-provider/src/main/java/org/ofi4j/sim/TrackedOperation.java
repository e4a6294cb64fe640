package org.ofi4j.sim;

import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;
import org.ofi4j.Endpoint;
import org.ofi4j.OperationKind;
import org.ofi4j.emulation.device.Segments;
import org.ofi4j.emulation.fabric.EmulatedRegion;
import org.ofi4j.spi.Memory;
import org.ofi4j.spi.Request;

/** An outstanding operation, as a simulation remembers it: to name it in a deadlock, and to see its bytes change. */
final class TrackedOperation {
    private static final StackWalker STACK = StackWalker.getInstance();

    final OperationKind kind;
    final boolean multiReceive;
    final SimDomain.TracedEndpoint endpoint;
    private final String what;
    private final StackWalker.@Nullable StackFrame place;
    /** The bytes that may not change, which only a send or write that was not copied has. */
    private final Segments source = new Segments();

    private final long checksum;

    TrackedOperation(Request request, SimDomain.TracedEndpoint endpoint) {
        this.endpoint = endpoint;
        kind = request.kind;
        multiReceive = request.has(Request.MULTI_RECEIVE);
        what = kind + " of " + request.length + " bytes"
                + (request.has(Request.TAGGED) ? " with tag " + request.tag : "");
        place = STACK.walk(
                        frames -> frames.dropWhile(TrackedOperation::isInside).findFirst())
                .orElse(null);
        if ((kind == OperationKind.SEND || kind == OperationKind.WRITE) && !request.has(Request.INJECT)) {
            for (int i = 0; i < request.segments; i++) {
                source.add(EmulatedRegion.regionOf(request, i), request.offsets[i], request.lengths[i]);
            }
        }
        checksum = checksumOf(source);
    }

    private static boolean isInside(StackWalker.StackFrame frame) {
        String name = frame.getClassName();
        return name.equals(Endpoint.class.getName())
                || name.startsWith("org.ofi4j.internal.core.")
                || name.equals(TrackedOperation.class.getName())
                || name.equals(SimDomain.TracedEndpoint.class.getName());
    }

    /** Whether its bytes are not those that were posted. Once its region has closed, they are no longer its own. */
    boolean hasChanged() {
        return source.isLive() && checksumOf(source) != checksum;
    }

    private static long checksumOf(Segments segments) {
        CRC32C sum = new CRC32C();
        for (int i = 0; i < segments.count(); i++) {
            for (long done = 0; done < segments.length(i); done += Memory.STRIDE / 2) {
                int step = (int) Math.min(segments.length(i) - done, Memory.STRIDE / 2);
                sum.update(segments.region(i).memory().view(segments.offset(i) + done, step));
            }
        }
        return sum.getValue();
    }

    /** It in words that are the same on each JDK. */
    String what() {
        return what;
    }

    @Override
    public String toString() {
        return what + ", posted at " + place;
    }
}
