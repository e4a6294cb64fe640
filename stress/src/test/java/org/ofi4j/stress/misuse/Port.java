package org.ofi4j.stress.misuse;

import java.util.List;
import org.ofi4j.CompletionQueue;
import org.ofi4j.Endpoint;

/** An endpoint, the site that made it, and the queues that it reports to. */
record Port(Endpoint endpoint, Site site, List<CompletionQueue> queues) {}
