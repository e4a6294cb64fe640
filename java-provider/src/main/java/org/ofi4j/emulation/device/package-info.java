/**
 * The EFA adapter: queue pairs, keys, acknowledgements and retries, on the wire of {@code docs/wire.md}. It works while
 * the program is busy elsewhere, and keeps no order. The link's lock owns all of it. It calls the link's contract,
 * and the API's log.
 */
package org.ofi4j.emulation.device;
