/** {@code mr-abort}: closing regions under operations. It calls workload, runner and report. */
@NullMarked
package org.ofi4j.bench.abort;

import org.jspecify.annotations.NullMarked;
