/** Rings of bytes in a file that two processes of one host map. It calls only the link's contract and the JDK. */
@NullMarked
package org.ofi4j.emulation.link.shm;

import org.jspecify.annotations.NullMarked;
