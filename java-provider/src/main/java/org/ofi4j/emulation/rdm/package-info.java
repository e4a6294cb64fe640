/**
 * The fabric {@code efa}: EFA's RDM protocol, version 4, and the shared receive context. It runs only inside a post, a
 * poll or a wait, never on the background thread. It calls the shared fabric code, the device, and the API's log
 * and {@code NodeList}.
 */
package org.ofi4j.emulation.rdm;
