/**
 * The results of a run, and their forms: text, JSON, JUnit XML and HTML. Text from a provider is escaped in each. This
 * package calls no other part of ofi4j.
 */
@NullMarked
package org.ofi4j.conformance.report;

import org.jspecify.annotations.NullMarked;
