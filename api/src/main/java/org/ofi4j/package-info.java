/**
 * What programs call. Start at {@link org.ofi4j.Domain#open(String)}.
 *
 * <p>Argument checks, object lifetimes, guards and the table of operations in flight live here, once for all providers.
 * This package calls only {@code org.ofi4j.spi} and the JDK.
 */
@NullMarked
package org.ofi4j;

import org.jspecify.annotations.NullMarked;
