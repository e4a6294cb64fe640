/**
 * The link: ordered byte connections between devices, and everything that nothing above it may own, which is the clock,
 * randomness, threads and sleeping. It knows no frame contents. This package holds the contract and calls only the JDK.
 */
package org.ofi4j.emulation.link;
