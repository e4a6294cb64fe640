/**
 * What programs call. Start at {@link org.ofi4j.Domain#open(String)}.
 *
 * <p>It holds only public types. Its values, such as the enums and options, are shared with the SPI. Its handles, such
 * as {@link org.ofi4j.Endpoint}, are thin: each passes its calls to a class in {@code org.ofi4j.internal}.
 */
@NullMarked
package org.ofi4j;

import org.jspecify.annotations.NullMarked;
