/**
 * Transfers over all of a host's adapters. Start with {@link org.ofi4j.group.DomainGroup}.
 *
 * <p>It stands on the public handles of {@code org.ofi4j}, so it runs on every target. Its classes that are not public
 * belong to the group's thread, which takes no lock: other threads hand it commands.
 */
package org.ofi4j.group;
