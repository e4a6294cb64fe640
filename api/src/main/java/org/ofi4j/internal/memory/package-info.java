/**
 * Gives allocated memory back once no region of any domain uses it. It calls only the SPI.
 */
package org.ofi4j.internal.memory;
