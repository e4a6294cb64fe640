/**
 * A second party in another process or on another host. {@link org.ofi4j.conformance.remote.Agent} forwards the SPI
 * over TCP, so that a rule uses the ordinary API on both parties. This package calls the API, the SPI and the harness.
 */
@NullMarked
package org.ofi4j.conformance.remote;

import org.jspecify.annotations.NullMarked;
