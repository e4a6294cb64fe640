/** The {@code ofi4j} command. It gathers the other modules' commands, and reaches providers only through the API. */
@NullMarked
package org.ofi4j.cli;

import org.jspecify.annotations.NullMarked;
