/** {@code ofi4j bench peers}: the table of speed goals, and its plots. It calls peers, runner and report. */
@NullMarked
package org.ofi4j.bench.goals;

import org.jspecify.annotations.NullMarked;
