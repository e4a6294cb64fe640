/** {@code ofi4j bench transfer}: batches over a group of adapters. It calls the runner and the report. */
package org.ofi4j.bench.transfer;
