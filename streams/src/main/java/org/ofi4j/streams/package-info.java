/**
 * Ordered, reliable byte streams that are used like blocking sockets. Begin with
 * {@link org.ofi4j.streams.StreamEndpoint}. It calls {@code org.ofi4j} and {@code org.ofi4j.streams.internal}.
 */
@NullMarked
package org.ofi4j.streams;

import org.jspecify.annotations.NullMarked;
