/** Two threads, one call each, at the same moment. The property {@code ofi4j.target} names the target. */
@NullMarked
package org.ofi4j.races;

import org.jspecify.annotations.NullMarked;
