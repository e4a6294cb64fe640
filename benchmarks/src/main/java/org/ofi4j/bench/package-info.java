/**
 * {@code ofi4j bench}, whose subcommands live in the packages below. They all call the public API, as a user's program
 * would, and of the SPI only its parser of targets.
 */
@NullMarked
package org.ofi4j.bench;

import org.jspecify.annotations.NullMarked;
