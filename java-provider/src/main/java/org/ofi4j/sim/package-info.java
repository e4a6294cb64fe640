/**
 * The Java provider on a network and a clock that one seed decides. Start at {@link org.ofi4j.sim.Simulation}. It calls
 * the emulation, as one more kind of link; it opens no socket and never sleeps.
 */
@NullMarked
package org.ofi4j.sim;

import org.jspecify.annotations.NullMarked;
