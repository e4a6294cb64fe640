/** Measured figures, and their forms as text, JSON and plots. It calls no other package of the benchmarks. */
@NullMarked
package org.ofi4j.bench.report;

import org.jspecify.annotations.NullMarked;
