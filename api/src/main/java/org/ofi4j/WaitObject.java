package org.ofi4j;

/** How a program may wait for a {@link CompletionQueue}. */
public enum WaitObject {
    /** It can be awaited, and has a descriptor if the target offers one. */
    ANY,
    /** It can be awaited and has a descriptor; opening fails with {@link ErrorCode#ENOSYS} otherwise. */
    DESCRIPTOR,
    /** It can only be polled. */
    NONE
}
