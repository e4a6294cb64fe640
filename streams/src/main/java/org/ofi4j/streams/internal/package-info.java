/**
 * The protocol of streams. A {@link org.ofi4j.streams.internal.Multiplexer} carries many
 * {@link org.ofi4j.streams.internal.Stream}s over one endpoint. Nothing here blocks, starts a thread or opens a socket,
 * so it runs in an event loop and in the simulation. It calls only {@code org.ofi4j}. Users may not rely on it.
 */
@NullMarked
package org.ofi4j.streams.internal;

import org.jspecify.annotations.NullMarked;
