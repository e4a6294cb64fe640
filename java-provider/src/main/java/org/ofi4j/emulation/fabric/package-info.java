/** What the two fabrics share: queues, counters, registrations and addresses. It calls the device and the SPI. */
@NullMarked
package org.ofi4j.emulation.fabric;

import org.jspecify.annotations.NullMarked;
