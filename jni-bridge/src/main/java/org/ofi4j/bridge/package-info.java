/**
 * The {@code native:} and {@code soft:} targets: the SPI over libfabric.
 *
 * <p>It uses the API, the SPI, the base of decorators and JavaCPP's annotations. All native code is reached through
 * {@code Shim}. Unless a class says otherwise, its methods run under the domain's lock.
 */
@NullMarked
package org.ofi4j.bridge;

import org.jspecify.annotations.NullMarked;
