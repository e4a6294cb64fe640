/** What runs a benchmark: the commands' common parts, the second process, warm-up and rounds. It calls report. */
@NullMarked
package org.ofi4j.bench.runner;

import org.jspecify.annotations.NullMarked;
