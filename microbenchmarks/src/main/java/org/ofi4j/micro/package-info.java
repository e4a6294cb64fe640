/** JMH benchmarks of one post, one poll, one registration and tag matching. They call the public API. */
@NullMarked
package org.ofi4j.micro;

import org.jspecify.annotations.NullMarked;
