/** Benchmarks between two processes, and their C peers. They call the public API alone, as a user's program would. */
@NullMarked
package org.ofi4j.bench;

import org.jspecify.annotations.NullMarked;
