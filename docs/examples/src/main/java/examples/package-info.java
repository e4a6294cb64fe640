/** The manual's examples. Each is one file, and uses only the public API. */
@NullMarked
package examples;

import org.jspecify.annotations.NullMarked;
