/**
 * What a provider implements. Start at {@link org.ofi4j.spi.Provider}.
 *
 * <p>The API holds {@link org.ofi4j.spi.ProviderDomain#lock()} during each call, unless the method says otherwise. It
 * has checked arguments, limits and features, never uses a closed object, and closes endpoints before what they use. A
 * provider throws {@link org.ofi4j.FabricException} for what it refuses. This package uses the API's value types only.
 */
@NullMarked
package org.ofi4j.spi;

import org.jspecify.annotations.NullMarked;
