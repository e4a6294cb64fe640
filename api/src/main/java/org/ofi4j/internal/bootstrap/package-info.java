/**
 * The TCP protocol by which programs exchange addresses before they use a fabric. It knows nothing of domains, and
 * carries only bytes.
 */
package org.ofi4j.internal.bootstrap;
