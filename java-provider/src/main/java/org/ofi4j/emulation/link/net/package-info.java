/**
 * The link between real processes: TCP, and shared memory within a host. A polling thread reads and writes the sockets
 * itself; a Netty event loop waits on them when nobody polls. It calls the link's contract, its rings, and Netty.
 */
@NullMarked
package org.ofi4j.emulation.link.net;

import org.jspecify.annotations.NullMarked;
