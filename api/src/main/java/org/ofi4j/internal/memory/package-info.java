/**
 * Gives allocated memory back once no region of any domain uses it. It calls only the SPI.
 */
@NullMarked
package org.ofi4j.internal.memory;

import org.jspecify.annotations.NullMarked;
