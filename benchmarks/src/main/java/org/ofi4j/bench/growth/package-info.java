/**
 * {@code ofi4j bench growth}: what an operation costs among many endpoints, receives, messages or regions, and what an
 * idle peer costs in memory. It calls the public API.
 */
@NullMarked
package org.ofi4j.bench.growth;

import org.jspecify.annotations.NullMarked;
