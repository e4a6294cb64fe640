/**
 * The TCP protocol by which programs exchange addresses before they use a fabric. It knows nothing of domains, and
 * carries only bytes.
 */
@NullMarked
package org.ofi4j.internal.bootstrap;

import org.jspecify.annotations.NullMarked;
