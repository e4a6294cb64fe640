/** Services on ofi4j's Netty channels. Each runs its server and its client in one process, on the default target. */
@NullMarked
package examples.netty;

import org.jspecify.annotations.NullMarked;
