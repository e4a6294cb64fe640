/**
 * Gives allocated memory back once no region of any domain uses it, and knows the files that are or stand for
 * device memory. It calls only the SPI.
 */
package org.ofi4j.internal.memory;
