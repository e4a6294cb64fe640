/**
 * {@link org.ofi4j.netty.FabricSocketChannel} and {@link org.ofi4j.netty.FabricServerSocketChannel}, which take the
 * place of Netty's socket channels. It calls {@code org.ofi4j}, {@code org.ofi4j.streams.internal}, and only what Netty
 * has in both 4.1 and 4.2.
 */
@NullMarked
package org.ofi4j.netty;

import org.jspecify.annotations.NullMarked;
