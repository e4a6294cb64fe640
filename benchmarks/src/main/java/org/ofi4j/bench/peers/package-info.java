/** The programs of {@code --versus}, which do a workload without ofi4j. It calls runner and report. */
@NullMarked
package org.ofi4j.bench.peers;

import org.jspecify.annotations.NullMarked;
