/**
 * {@code ofi4j bench netty}: the same programs on ofi4j's channels and on Netty's epoll transport, each between two
 * processes. It calls {@code org.ofi4j.netty}, {@code org.ofi4j.harness}, Netty and gRPC.
 */
@NullMarked
package org.ofi4j.bench.netty;

import org.jspecify.annotations.NullMarked;
