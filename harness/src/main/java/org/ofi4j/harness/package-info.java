/**
 * Child processes for ofi4j's commands and tests. A {@link org.ofi4j.harness.ChildCommand} starts a
 * {@link org.ofi4j.harness.ChildProcess}, and a child JVM answers through {@link org.ofi4j.harness.ParentProcess}. This
 * package calls only the JDK, and is not part of ofi4j's API.
 */
@NullMarked
package org.ofi4j.harness;

import org.jspecify.annotations.NullMarked;
