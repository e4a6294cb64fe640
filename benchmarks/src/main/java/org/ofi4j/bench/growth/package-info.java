/**
 * {@code growth} and {@code threads}: how the cost of an operation grows with endpoints, receives, messages, regions,
 * peers and threads, all in one process. It calls runner and report.
 */
@NullMarked
package org.ofi4j.bench.growth;

import org.jspecify.annotations.NullMarked;
