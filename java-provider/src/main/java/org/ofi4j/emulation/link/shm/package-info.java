/** Rings of bytes in a file that two processes of one host map. It calls the link's contract and the API's log. */
package org.ofi4j.emulation.link.shm;
