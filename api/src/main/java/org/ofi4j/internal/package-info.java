/** Small helpers that call only the JDK. The machinery is in the packages below. Programs must not use it. */
package org.ofi4j.internal;
