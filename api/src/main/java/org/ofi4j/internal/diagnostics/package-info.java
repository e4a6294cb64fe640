/**
 * What explains a domain to a person: the causes of waits, stall warnings, JMX and the Flight Recorder. It reads the
 * core, which reaches it only as a {@link org.ofi4j.internal.core.DomainObserver}.
 */
package org.ofi4j.internal.diagnostics;
