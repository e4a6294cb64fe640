package org.ofi4j.spi;

import java.util.function.ObjLongConsumer;
import org.ofi4j.WaitCause;

/** An endpoint and its table of addresses. */
public interface ProviderEndpoint {
    /** Its address in the fabric's own format, of 1 to 255 bytes. */
    byte[] address();

    /** Adds an address, whose bytes are not checked yet, and returns the lowest free index or the one that it has. */
    int insert(byte[] address);

    /** Removes an address that no outstanding operation uses. */
    void remove(int index);

    /**
     * Starts an operation, or returns false with no effect if there is no room. An accepted one ends with one entry
     * that has its token, also if it is injected. The request is valid during this call only.
     */
    boolean post(Request request);

    /** Starts the operations that wait for others to join them, if any: see {@link Request#MORE}. */
    void flush();

    /** If no message has matched this receive, makes it fail with ECANCELED, by an entry that the next poll gives. */
    void cancel(long token);

    /**
     * Tells what operations wait for, by their tokens, as far as it knows. Several causes for one token mean that it
     * cannot tell them apart, and tokens that are not this endpoint's are ignored. {@link Entry#NO_TOKEN}
     * adds a cause to each receive that is not named. It must change nothing.
     */
    default void explain(ObjLongConsumer<WaitCause> causes) {}

    /** Closes it. Its operations end without entries, and their memory is not touched again. */
    void close();
}
