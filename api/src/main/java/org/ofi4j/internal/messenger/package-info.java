/**
 * The messenger: transfers with futures, and the thread that drives them. It calls the core. Start at {@link
 * org.ofi4j.internal.messenger.TransferTable}.
 */
package org.ofi4j.internal.messenger;
