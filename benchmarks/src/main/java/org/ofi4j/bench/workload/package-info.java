/** {@code pingpong}, {@code rate}, {@code rma-bw} and {@code messenger}. It calls peers, runner and report. */
@NullMarked
package org.ofi4j.bench.workload;

import org.jspecify.annotations.NullMarked;
