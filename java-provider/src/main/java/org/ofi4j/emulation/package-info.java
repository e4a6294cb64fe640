/**
 * The Java provider: it puts a link, a device and a fabric together. Nothing in this package or below it is API; its
 * classes are public only for each other.
 */
package org.ofi4j.emulation;
