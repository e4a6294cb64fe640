/**
 * What the API does once for all providers: argument checks, lifetimes, the slots of operations in flight, timeouts and
 * peer failures. Each public handle has its {@code Core} class here, and knows it; the core holds the handle only as an
 * opaque {@code facade}.
 *
 * <p>A post begins in {@link org.ofi4j.internal.core.EndpointCore}, and a poll in {@link
 * org.ofi4j.internal.core.QueueCore}. This package calls the API's value types, the SPI, the guards and {@code memory}.
 */
package org.ofi4j.internal.core;
