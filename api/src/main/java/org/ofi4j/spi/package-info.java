/**
 * What a provider implements. Start at {@link org.ofi4j.spi.Provider}.
 *
 * <p>The API has checked arguments, limits and features, never uses a closed object, and closes endpoints before what
 * they use. A provider throws {@link org.ofi4j.FabricException} for what it refuses. This package uses the API's value
 * types only.
 *
 * <p>The API holds {@link org.ofi4j.spi.ProviderDomain#lock()} during each call, unless the method says otherwise. That
 * is all that a simple provider needs. One whose queues can work side by side gives each its {@link
 * org.ofi4j.spi.ProviderQueue#ownLock()}, and the API then holds these locks:
 *
 * <ul>
 *   <li>for a call on a queue, a counter or an endpoint, only that object's lock. An endpoint's queues and counters are
 *       joined to one lock before it opens;
 *   <li>to open an endpoint, or to close any of the three, that lock and then the domain's;
 *   <li>for any other call on the domain or on a region, the domain's lock, and perhaps some queue's.
 * </ul>
 *
 * <p>So a provider may take the domain's lock under a queue's, but must never wait for a queue's lock under another.
 */
@NullMarked
package org.ofi4j.spi;

import org.jspecify.annotations.NullMarked;
