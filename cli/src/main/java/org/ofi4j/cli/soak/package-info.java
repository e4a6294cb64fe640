/**
 * {@code ofi4j soak}. {@link org.ofi4j.cli.soak.Soak} starts the processes: a server, a steady client, and hosts of
 * batches of clients. They use only the public API, as a user's programs would.
 */
@NullMarked
package org.ofi4j.cli.soak;

import org.jspecify.annotations.NullMarked;
