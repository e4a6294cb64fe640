/** How a target's keys choose among a host's adapters, the same for every provider. It may call the SPI. */
package org.ofi4j.internal.placement;
