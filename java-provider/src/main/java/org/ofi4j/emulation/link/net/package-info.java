/**
 * The link between real processes: TCP, and shared memory within a host. A polling thread reads and writes the sockets
 * itself; a Netty event loop waits on them when nobody polls. It calls the link's contract, its rings, Netty,
 * and the API's log.
 */
package org.ofi4j.emulation.link.net;
