/**
 * Moves ranges of files between processes by RDMA reads, in a bounded amount of registered memory. It calls ofi4j's API
 * and Netty's buffers, and knows nothing of Spark's classes. It is public only for {@code org.ofi4j.spark}.
 *
 * <p>A fetch names some blocks. The server copies them, each after its length, into chunks of registered memory, and
 * offers each chunk in a message. The client reads the chunk, and releases it in another. No message is longer than a
 * packet, has a tag or relies on an order, so both fabrics carry the same protocol.
 */
@NullMarked
package org.ofi4j.spark.transport;

import org.jspecify.annotations.NullMarked;
