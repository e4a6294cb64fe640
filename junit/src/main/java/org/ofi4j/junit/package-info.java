/**
 * A JUnit 5 extension for programs that use ofi4j. Start at {@link org.ofi4j.junit.FabricTest}. It calls only the API.
 */
@NullMarked
package org.ofi4j.junit;

import org.jspecify.annotations.NullMarked;
