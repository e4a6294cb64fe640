/**
 * What the two fabrics share: queues, counters, regions and addresses, and a domain's devices with their locks. It
 * calls the device and the SPI.
 */
package org.ofi4j.emulation.fabric;
