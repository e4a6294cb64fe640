/** The fabric {@code efa-direct}. It calls the shared fabric code and the device. */
package org.ofi4j.emulation.direct;
