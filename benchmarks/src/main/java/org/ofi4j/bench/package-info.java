/**
 * Benchmarks between two processes, and their C peers. They call the public API, as a user's program would, and of the
 * SPI only its parser of targets.
 */
@NullMarked
package org.ofi4j.bench;

import org.jspecify.annotations.NullMarked;
