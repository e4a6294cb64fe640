/**
 * The {@link org.ofi4j.Guard}s as decorators of the SPI. {@link org.ofi4j.internal.guard.GuardedDomain} puts together
 * those that a provider's capabilities name, so the bridge and the emulation's {@code profile=2.6} run the same code.
 *
 * <p>It uses the API's value types and the SPI. Its methods run under the domain's lock. Programs must not use it.
 */
package org.ofi4j.internal.guard;
