/** What the API and ofi4j's own providers share. Programs must not use it. */
@NullMarked
package org.ofi4j.internal;

import org.jspecify.annotations.NullMarked;
