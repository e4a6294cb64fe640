/**
 * A test for every rule of {@code docs/rules.md}: one class for each group, and methods that begin with the rule's id.
 * They call the public API and the fixture, and decide what applies from {@code Capabilities} alone.
 */
@NullMarked
package org.ofi4j.conformance.rules;

import org.jspecify.annotations.NullMarked;
