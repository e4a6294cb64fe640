package org.ofi4j.group;

import org.jspecify.annotations.Nullable;

/** Decides when and where a control request goes: again, and by another path, if its own fails or stays silent. */
final class RequestTimer {
    private @Nullable Path path;
    private long dueNanos;

    /** The path to send it on now, or null. */
    @Nullable
    Path due(PathTable paths, long nowNanos, long patienceNanos) {
        if (path != null && path.state == Path.State.UP) {
            if (nowNanos < dueNanos) {
                return null;
            }
            paths.onSilence(path);
        } else if (path == null && nowNanos < dueNanos) {
            return null;
        }
        path = paths.nextForControl();
        dueNanos = path == null ? nowNanos : nowNanos + patienceNanos;
        return path;
    }

    /** It was answered. If it is still wanted, it goes again from this time on. */
    void onAnswer(long againAtNanos) {
        path = null;
        dueNanos = againAtNanos;
    }
}
