/** The fabric {@code efa-direct}. It calls the shared fabric code and the device. */
@NullMarked
package org.ofi4j.emulation.direct;

import org.jspecify.annotations.NullMarked;
